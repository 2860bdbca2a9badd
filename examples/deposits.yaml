# Tells an exchange's backend of every deposit to its customers' addresses.
# Set RPC_URL to a mainnet node, HOOK_URL to the backend, HOOK_SECRET to its signing secret, and SLACK_URL to an incoming webhook.
networks:
  mainnet:
    rpc: [{ name: primary, url: "${RPC_URL}" }]
    onGap: halt # a skipped ledger would be a lost deposit
    notify: [ops]

lists:
  # Filled and changed through /v1/lists/customers. To start from a file, write { file: customers.csv }.
  customers: []

sinks:
  backend: { type: webhook, url: "${HOOK_URL}", secret: "${HOOK_SECRET}" }
  ops: { type: slack, url: "${SLACK_URL}" }

monitors:
  - id: deposits
    network: mainnet
    select:
      payments: true
      direction: in
      addresses: { list: customers }
      # Anyone can issue an asset called USDC, or deploy a token that claims to be it. Only the listed ones match.
      assets: [native, "USDC:GA5ZSEJYB37JRC5AVCIA5MOP4RHTM335X2KGX3IHOJAPP5RE34K4KZVN"]
    notify: [backend]
