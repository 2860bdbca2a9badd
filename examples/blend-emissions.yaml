# Keeps Blend v2's emissions flowing on mainnet: from the emitter to Blend's backstop, to its pools, to one pool's users.
# NOT RUN AGAINST THE NETWORK. It is tested on scripted contracts only, so run `sidereal check` first.
# Set RPC_URL, OPERATOR to your account, and SIDEREAL_OPERATOR_SECRET to its key.
networks:
  mainnet:
    rpc: [{ name: primary, url: "${RPC_URL}" }]

workers:
  - id: blend-emitter
    network: mainnet
    operator: "${OPERATOR}"
    targetContractId: CCOQM6S7ICIUWA225O5PSJWUBEMXGFSSW2PQFO6FP4DQEKMS5DASRGRR
    functionName: distribute
    # A fixed hour would sooner or later come a few seconds before a cooldown ends.
    trigger: { kind: time, schedule: { kind: after-last, everyMs: 86400000 } }
    notDueErrors: [1000] # too soon

  - id: blend-backstop
    after: blend-emitter
    network: mainnet
    operator: "${OPERATOR}"
    targetContractId: CAQQR5SWBXKIGZKPBZDH3KM5GQ5GUTPKB7JAFCINLZBC5WXPJKRG3IM7
    functionName: distribute
    trigger: { kind: time, schedule: { kind: after-last, everyMs: 86400000 } }
    notDueErrors: [1000]

  - id: blend-pool
    after: blend-backstop
    network: mainnet
    operator: "${OPERATOR}"
    targetContractId: CAJJZSGMMM3PD7N33TAPHGBUGTB43OC73HVIK2L2G6BNGGGYOSSYBXBD
    functionName: gulp_emissions
    trigger: { kind: time, schedule: { kind: after-last, everyMs: 86400000 } }
    notDueErrors: [1000]
