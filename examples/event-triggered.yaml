# Calls settle(order) for every `placed` event of 100 units or more.
# Set OPERATOR to your account, MARKET to the contract, and SIDEREAL_OPERATOR_SECRET to the account's key.
networks:
  testnet:
    rpc: [{ name: sdf, url: "https://soroban-testnet.stellar.org" }]
    # Each account sends one call a ledger, and the daemon makes no channels for bursts of events.
    # For more calls a ledger, list accounts from `sidereal channels create` under `channels` here.

workers:
  - id: settle-orders
    network: testnet
    operator: "${OPERATOR}"
    targetContractId: "${MARKET}"
    functionName: settle
    args: { order: { expr: event.args.order } }
    trigger:
      kind: event
      contractId: "${MARKET}"
      eventTopic: placed
      where: args.amount >= 100
      # Needed only if the contract does not declare the event.
      spec: { events: { placed: { topics: { order: u64 }, data: [{ amount: i128 }] } } }
    catchUp: fire-all
    # Anyone who can cause the event can make this worker pay a fee. This holds a day's fees to 10 XLM.
    limits: { dailyFeeStroops: 100000000 }
