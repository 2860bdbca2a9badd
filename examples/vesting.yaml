# Calls claim(account) for each account that the contract's claimable() lists. contracts/vesting is such a contract.
# Set OPERATOR to your account, VESTING to the contract, and SIDEREAL_OPERATOR_SECRET to the account's key.
networks:
  testnet:
    rpc: [{ name: sdf, url: "https://soroban-testnet.stellar.org" }]
    # Each account sends one call a ledger. For more, list accounts from `sidereal channels create` under `channels` here.

workers:
  - id: claims
    network: testnet
    operator: "${OPERATOR}"
    targetContractId: "${VESTING}"
    functionName: claim
    args: [{ expr: item.account }]
    trigger:
      kind: computation
      contractId: "${VESTING}"
      functionName: claimable
      forEach: result
      # An account is the same item whatever its amount.
      key: item.account
      # A grant of less than one unit is not worth a fee.
      when: item.amount >= 10000000
    # This holds a day's fees to 10 XLM, however long the list grows.
    limits: { dailyFeeStroops: 100000000 }
