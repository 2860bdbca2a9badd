# Calls execute(proposal_id) when a queued proposal's delay is over, unless it has been cancelled.
# Set OPERATOR to your account, TIMELOCK to the contract, and SIDEREAL_OPERATOR_SECRET to the account's key.
networks:
  testnet:
    rpc: [{ name: sdf, url: "https://soroban-testnet.stellar.org" }]

workers:
  - id: execute
    network: testnet
    operator: "${OPERATOR}"
    targetContractId: "${TIMELOCK}"
    functionName: execute
    args: [{ expr: event.args.proposal_id }]
    trigger:
      kind: event
      contractId: "${TIMELOCK}"
      eventTopic: queued
      # Unix seconds. If the event does not say when, write delayMs in its place.
      dueAt: event.args.eta
      cancelOn: { eventTopic: canceled, where: cancel.args.proposal_id == event.args.proposal_id }
    # Each proposal needs a call of its own.
    catchUp: fire-all
    # To take on proposals that are queued already, set activeFrom to a ledger before the oldest of them.
    # Anyone who can queue a proposal can make this worker pay a fee. This holds a day's fees to 10 XLM.
    limits: { dailyFeeStroops: 100000000 }
