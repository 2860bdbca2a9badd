# Keeps Blend v2's emissions flowing on mainnet: from the emitter to Blend's backstop, to its pools, to one pool's users.
# NOT RUN AGAINST THE NETWORK. It is tested on scripted contracts only, so run `sidereal check` first.
# Set RPC_URL, OPERATOR to your account, and SIDEREAL_OPERATOR_SECRET to its key.
# Set BLEND_EMITTER, BLEND_BACKSTOP and BLEND_POOL to the contract ids of the deployment that is in use today.
networks:
  mainnet:
    rpc: [{ name: primary, url: "${RPC_URL}" }]

workers:
  - id: blend-emitter
    network: mainnet
    operator: "${OPERATOR}"
    targetContractId: "${BLEND_EMITTER}"
    functionName: distribute
    # A fixed hour would sooner or later come a few seconds before a cooldown ends.
    trigger: { kind: time, schedule: { kind: after-last, everyMs: 86400000 } }
    catchUp: fire-once
    # The emitter pays for the time since its last call, and never answers "too soon".

  - id: blend-backstop
    after: blend-emitter
    network: mainnet
    operator: "${OPERATOR}"
    targetContractId: "${BLEND_BACKSTOP}"
    functionName: distribute
    trigger: { kind: time, schedule: { kind: after-last, everyMs: 86400000 } }
    catchUp: fire-once
    notDueErrors: [1000] # too soon

  - id: blend-pool
    after: blend-backstop
    network: mainnet
    operator: "${OPERATOR}"
    targetContractId: "${BLEND_POOL}"
    functionName: gulp_emissions
    trigger: { kind: time, schedule: { kind: after-last, everyMs: 86400000 } }
    catchUp: fire-once
    notDueErrors: [1000, 1200] # the backstop's "too soon", passed on; nothing has accrued
