store: ${STORE}
server:
  port: 0
  requestsPerMinute: 1000000
retentionDays: 36500
networks:
  local:
    passphrase: Standalone Network ; February 2017
    rpc:
      - name: node
        url: ${RPC_URL}
    validForLedgers: 3
sinks:
  accepting:
    type: webhook
    url: ${HOOK_URL}/accepting
  refusing:
    type: webhook
    url: ${HOOK_URL}/refusing
    maxAttempts: 1
  away:
    type: webhook
    url: ${HOOK_URL}/away
monitors:
  - id: placed
    network: local
    select:
      events:
        - placed
      addresses:
        - CB6FTO5MOGZJJIMOCHF2FD2XTLSKAWCLQRYTXWBVCR3F3CXD5MDXXHP7
    where: args.amount > 0
    notify:
      - accepting
      - refusing
      - away
    maxBacklog: 1
workers:
  - id: audit
    network: local
    operator: GD7CLDXU6JEC6DTQXNFVJAVDEJXENB5DBD66EJICDWXVMDGEZ7LHKSZX
    targetContractId: CB6FTO5MOGZJJIMOCHF2FD2XTLSKAWCLQRYTXWBVCR3F3CXD5MDXXHP7
    functionName: audit
    latencyBoundLedgers: 2
    graceLedgers: 2
    trigger:
      kind: time
      schedule:
        kind: interval
        everyMs: 86400000
        startAt: 1767225610000
        timezone: UTC
  - id: payroll
    network: local
    operator: GD7CLDXU6JEC6DTQXNFVJAVDEJXENB5DBD66EJICDWXVMDGEZ7LHKSZX
    targetContractId: CB6FTO5MOGZJJIMOCHF2FD2XTLSKAWCLQRYTXWBVCR3F3CXD5MDXXHP7
    functionName: pay
    latencyBoundLedgers: 2
    graceLedgers: 2
    trigger:
      kind: time
      schedule:
        kind: interval
        everyMs: 40000
        startAt: 1767225650000
        timezone: UTC
    catchUp: fire-all
    notify:
      - accepting
  - id: orders
    network: local
    operator: GD7CLDXU6JEC6DTQXNFVJAVDEJXENB5DBD66EJICDWXVMDGEZ7LHKSZX
    targetContractId: CB6FTO5MOGZJJIMOCHF2FD2XTLSKAWCLQRYTXWBVCR3F3CXD5MDXXHP7
    functionName: settle
    latencyBoundLedgers: 2
    graceLedgers: 2
    trigger:
      kind: event
      contractId: CB6FTO5MOGZJJIMOCHF2FD2XTLSKAWCLQRYTXWBVCR3F3CXD5MDXXHP7
      eventTopic: placed
      where: args.amount >= 100
    args:
      order:
        expr: event.args.order
    catchUp: fire-all
  - id: sweeper
    network: local
    operator: GD7CLDXU6JEC6DTQXNFVJAVDEJXENB5DBD66EJICDWXVMDGEZ7LHKSZX
    targetContractId: CB6FTO5MOGZJJIMOCHF2FD2XTLSKAWCLQRYTXWBVCR3F3CXD5MDXXHP7
    functionName: sweep
    latencyBoundLedgers: 2
    graceLedgers: 2
    trigger:
      kind: computation
      contractId: CB6FTO5MOGZJJIMOCHF2FD2XTLSKAWCLQRYTXWBVCR3F3CXD5MDXXHP7
      functionName: needs_sweep
      when: result
  - id: closing
    network: local
    operator: GD7CLDXU6JEC6DTQXNFVJAVDEJXENB5DBD66EJICDWXVMDGEZ7LHKSZX
    targetContractId: CB6FTO5MOGZJJIMOCHF2FD2XTLSKAWCLQRYTXWBVCR3F3CXD5MDXXHP7
    functionName: close_day
    latencyBoundLedgers: 2
    graceLedgers: 2
    trigger:
      kind: time
      schedule:
        kind: cron
        expression: 50 1 1 * * *
        timezone: Europe/Rome
    activeUntil: 1023
  - id: guarded
    network: local
    operator: GD7CLDXU6JEC6DTQXNFVJAVDEJXENB5DBD66EJICDWXVMDGEZ7LHKSZX
    targetContractId: CB6FTO5MOGZJJIMOCHF2FD2XTLSKAWCLQRYTXWBVCR3F3CXD5MDXXHP7
    functionName: rebalance
    latencyBoundLedgers: 2
    graceLedgers: 2
    trigger:
      kind: time
      schedule:
        kind: interval
        everyMs: 60000
        startAt: 1767225660000
        timezone: UTC
    activeUntil: 1024
    catchUp: fire-all
    guards:
      primary:
        contractId: CAL72N7M322J3LMQR3XIMDORFZ53DDEI2CI4Y5FCRS6DCR3AKUBCZE52
        asset: XLM
      secondary:
        contractId: CCPR6GJVNDH6HABJAMXCFLTQ2KNF7UE76YW3I4JV7BFKQZTSXTJAVYAE
        asset: XLM
      staleness:
        maxAgeSeconds: 600
      deviation:
        maxDivergenceBps: 100
      breaker:
        maxConsecutiveTrips: 1
