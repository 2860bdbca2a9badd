# What the team behind a Blend pool wants to hear of: large borrows, liquidations, bad debt and changes by the admin.
# Set RPC_URL to a mainnet node, POOL to the pool's contract, and SLACK_URL to an incoming webhook.
networks:
  mainnet:
    rpc: [{ name: primary, url: "${RPC_URL}" }]
    notify: [team]

sinks:
  team: { type: slack, url: "${SLACK_URL}" }

monitors:
  # An amount is in its asset's smallest unit, so each asset needs a threshold of its own.
  # These are 100,000 USDC and 500,000 XLM, which both have 7 decimals.
  - id: large-borrows
    network: mainnet
    spec: blend
    select: { addresses: ["${POOL}"], events: [borrow, flash_loan] }
    where: >-
      (args.asset == "CCW67TSZV3SSS2HXMBQ5JFGCKJNXKZM7UQUWUZPUTHXSTZLEO7SJMI75" && args.amount >= 1000000000000) ||
      (args.asset == "CAS3J7GYLGXMF6TDJBBYYSE3HQ6BBSMLNUQ34T6TZMYMW2EVH34XOWMA" && args.amount >= 5000000000000)
    decimals: 7
    severity: warning
    notify: [team]

  # Many small borrows by one account can be an attack that keeps under those thresholds.
  - id: many-borrows
    network: mainnet
    spec: blend
    select: { addresses: ["${POOL}"], events: [borrow] }
    rate: { count: 20, within: 10m, by: args.from }
    severity: error
    notify: [team]

  # An auction of type 0 liquidates a user, and one of type 1 sells bad debt. Type 2 sells interest, which is routine.
  # A v1 pool starts a user's liquidation with new_liquidation_auction.
  - id: liquidations
    network: mainnet
    spec: blend
    select: { addresses: ["${POOL}"], events: [new_auction, fill_auction, new_liquidation_auction] }
    where: name == "new_liquidation_auction" || args.auction_type != 2
    severity: warning
    notify: [team]

  # bad_debt moves a user's debt to the backstop. defaulted_debt is a loss to the pool's suppliers.
  - id: bad-debt
    network: mainnet
    spec: blend
    select: { addresses: ["${POOL}"], events: [bad_debt, defaulted_debt] }
    severity: critical
    notify: [team]

  # A status of 0 or 1 is active, 2 or 3 is on ice, and 4 or 5 is frozen.
  # Anyone can have the status worked out again, which emits it even if it is the same, so "active" is left out.
  - id: status
    network: mainnet
    spec: blend
    select: { addresses: ["${POOL}"], events: [set_status] }
    where: args.status > 1
    severity: critical
    notify: [team]

  # Proposing an admin emits no event, so the call is selected. The pool's own spec types it.
  - id: admin
    network: mainnet
    spec: blend
    select:
      addresses: ["${POOL}"]
      events: [set_admin, update_pool, queue_set_reserve, cancel_set_reserve, set_reserve]
      functions: [propose_admin]
    severity: critical
    notify: [team]
