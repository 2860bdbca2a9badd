# Calls rebalance() every hour, but only while two oracles agree on the price of XLM.
# Set RPC_URL, OPERATOR to your account, POOL to the contract, and SIDEREAL_OPERATOR_SECRET to the account's key.
networks:
  mainnet:
    rpc: [{ name: primary, url: "${RPC_URL}" }]

workers:
  - id: rebalance
    network: mainnet
    operator: "${OPERATOR}"
    targetContractId: "${POOL}"
    functionName: rebalance
    trigger: { kind: time, schedule: { kind: interval, everyMs: 3600000, timezone: UTC } }
    catchUp: fire-once # one rebalance makes up for any that were missed
    guards:
      # Reflector's feeds of outside markets and of Stellar's own. Check that both quote in a base that you accept as one.
      primary: { contractId: CAFJZQWSED6YAWZU3GWRTOCNPPCGBN32L7QV43XX5LZLFTK6JLN34DLN, asset: XLM }
      secondary:
        contractId: CALI2BYU2JE6WVRUFYTS6MSBNEHGJ35P4AVCZYF3B6QOE3QKOB2PLE6M
        asset: CAS3J7GYLGXMF6TDJBBYYSE3HQ6BBSMLNUQ34T6TZMYMW2EVH34XOWMA
      staleness: { maxAgeSeconds: 600 }
      deviation: { maxDivergenceBps: 100 }
      breaker: { maxConsecutiveTrips: 3 }
