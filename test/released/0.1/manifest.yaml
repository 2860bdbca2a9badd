# To check these workers: sidereal verify --config THIS-FILE, with an export or --rpc URL

networks:
  local:
    passphrase: Standalone Network ; February 2017
workers:
  - id: audit
    network: local
    role: verify
    operator: GD7CLDXU6JEC6DTQXNFVJAVDEJXENB5DBD66EJICDWXVMDGEZ7LHKSZX
    targetContractId: CB6FTO5MOGZJJIMOCHF2FD2XTLSKAWCLQRYTXWBVCR3F3CXD5MDXXHP7
    functionName: audit
    trigger:
      kind: time
      schedule:
        kind: interval
        everyMs: 86400000
        startAt: 1767225610000
        timezone: UTC
    latencyBoundLedgers: 2
    graceLedgers: 2
    catchUp: fire-once
    revisions:
      - hash: 7d3e10d1d77b5a400afc65bdc09a1c243eb6e2e7454cc95d72f9f7d9f63fd760
        activeFrom: 1001
        operator: GD7CLDXU6JEC6DTQXNFVJAVDEJXENB5DBD66EJICDWXVMDGEZ7LHKSZX
        targetContractId: CB6FTO5MOGZJJIMOCHF2FD2XTLSKAWCLQRYTXWBVCR3F3CXD5MDXXHP7
        functionName: audit
        trigger:
          kind: time
          schedule:
            kind: interval
            everyMs: 86400000
            startAt: 1767225610000
            timezone: UTC
        latencyBoundLedgers: 2
        graceLedgers: 2
        catchUp: fire-once
  - id: payroll
    network: local
    role: verify
    operator: GD7CLDXU6JEC6DTQXNFVJAVDEJXENB5DBD66EJICDWXVMDGEZ7LHKSZX
    targetContractId: CB6FTO5MOGZJJIMOCHF2FD2XTLSKAWCLQRYTXWBVCR3F3CXD5MDXXHP7
    functionName: pay
    trigger:
      kind: time
      schedule:
        kind: interval
        everyMs: 40000
        startAt: 1767225650000
        timezone: UTC
    latencyBoundLedgers: 2
    graceLedgers: 2
    catchUp: fire-all
    revisions:
      - hash: 6188596af443d36059a33d9209493091c6904a2304e6d34fafce224b8853998e
        activeFrom: 1009
        operator: GD7CLDXU6JEC6DTQXNFVJAVDEJXENB5DBD66EJICDWXVMDGEZ7LHKSZX
        targetContractId: CB6FTO5MOGZJJIMOCHF2FD2XTLSKAWCLQRYTXWBVCR3F3CXD5MDXXHP7
        functionName: pay
        trigger:
          kind: time
          schedule:
            kind: interval
            everyMs: 40000
            startAt: 1767225650000
            timezone: UTC
        latencyBoundLedgers: 3
        graceLedgers: 2
        catchUp: fire-all
        activeUntil: 1013
      - hash: 742df2b3ec6f03cd0b217b7f4927771f7f03b16d9948054c9f149ce46a090983
        activeFrom: 1014
        operator: GD7CLDXU6JEC6DTQXNFVJAVDEJXENB5DBD66EJICDWXVMDGEZ7LHKSZX
        targetContractId: CB6FTO5MOGZJJIMOCHF2FD2XTLSKAWCLQRYTXWBVCR3F3CXD5MDXXHP7
        functionName: pay
        trigger:
          kind: time
          schedule:
            kind: interval
            everyMs: 40000
            startAt: 1767225650000
            timezone: UTC
        latencyBoundLedgers: 2
        graceLedgers: 2
        catchUp: fire-all
  - id: orders
    network: local
    role: verify
    operator: GD7CLDXU6JEC6DTQXNFVJAVDEJXENB5DBD66EJICDWXVMDGEZ7LHKSZX
    targetContractId: CB6FTO5MOGZJJIMOCHF2FD2XTLSKAWCLQRYTXWBVCR3F3CXD5MDXXHP7
    functionName: settle
    args:
      order:
        expr: event.args.order
    trigger:
      kind: event
      contractId: CB6FTO5MOGZJJIMOCHF2FD2XTLSKAWCLQRYTXWBVCR3F3CXD5MDXXHP7
      eventTopic: placed
      where: args.amount >= 100
      spec:
        - event_v0:
            name: Placed
            prefix_topics:
              - placed
            params:
              - name: order
                type: u64
                location: topic_list
              - name: amount
                type: i128
                location: data
            data_format: map
    latencyBoundLedgers: 2
    graceLedgers: 2
    catchUp: fire-all
    revisions:
      - hash: d1a27e0a2ab637e11043460bde09c33ce59482cf708db0e3db0dcdbc2964af26
        activeFrom: 1009
        operator: GD7CLDXU6JEC6DTQXNFVJAVDEJXENB5DBD66EJICDWXVMDGEZ7LHKSZX
        targetContractId: CB6FTO5MOGZJJIMOCHF2FD2XTLSKAWCLQRYTXWBVCR3F3CXD5MDXXHP7
        functionName: settle
        args:
          order:
            expr: event.args.order
        trigger:
          kind: event
          contractId: CB6FTO5MOGZJJIMOCHF2FD2XTLSKAWCLQRYTXWBVCR3F3CXD5MDXXHP7
          eventTopic: placed
          where: args.amount >= 100
          spec:
            - event_v0:
                name: Placed
                prefix_topics:
                  - placed
                params:
                  - name: order
                    type: u64
                    location: topic_list
                  - name: amount
                    type: i128
                    location: data
                data_format: map
        latencyBoundLedgers: 2
        graceLedgers: 2
        catchUp: fire-all
        spec:
          - function_v0:
              name: settle
              inputs:
                - name: order
                  type: u64
              outputs: []
  - id: sweeper
    network: local
    role: verify
    operator: GD7CLDXU6JEC6DTQXNFVJAVDEJXENB5DBD66EJICDWXVMDGEZ7LHKSZX
    targetContractId: CB6FTO5MOGZJJIMOCHF2FD2XTLSKAWCLQRYTXWBVCR3F3CXD5MDXXHP7
    functionName: sweep
    trigger:
      kind: computation
      contractId: CB6FTO5MOGZJJIMOCHF2FD2XTLSKAWCLQRYTXWBVCR3F3CXD5MDXXHP7
      functionName: needs_sweep
      when: result
    latencyBoundLedgers: 2
    graceLedgers: 2
    catchUp: fire-once
    revisions:
      - hash: 82bbb59234de9865158d838263e36cf35f8cdf7c501128a9e35b4b86b29980ec
        activeFrom: 1009
        operator: GD7CLDXU6JEC6DTQXNFVJAVDEJXENB5DBD66EJICDWXVMDGEZ7LHKSZX
        targetContractId: CB6FTO5MOGZJJIMOCHF2FD2XTLSKAWCLQRYTXWBVCR3F3CXD5MDXXHP7
        functionName: sweep
        trigger:
          kind: computation
          contractId: CB6FTO5MOGZJJIMOCHF2FD2XTLSKAWCLQRYTXWBVCR3F3CXD5MDXXHP7
          functionName: needs_sweep
          when: result
        latencyBoundLedgers: 2
        graceLedgers: 2
        catchUp: fire-once
  - id: closing
    network: local
    role: verify
    operator: GD7CLDXU6JEC6DTQXNFVJAVDEJXENB5DBD66EJICDWXVMDGEZ7LHKSZX
    targetContractId: CB6FTO5MOGZJJIMOCHF2FD2XTLSKAWCLQRYTXWBVCR3F3CXD5MDXXHP7
    functionName: close_day
    trigger:
      kind: time
      schedule:
        kind: cron
        expression: 50 1 1 * * *
        timezone: Europe/Rome
    latencyBoundLedgers: 2
    graceLedgers: 2
    catchUp: fire-once
    activeUntil: 1023
    revisions:
      - hash: 181a4825306f40d760e3f6dd1b556ce5b888fb62f11b56f72d53721c6d24a840
        activeFrom: 1009
        operator: GD7CLDXU6JEC6DTQXNFVJAVDEJXENB5DBD66EJICDWXVMDGEZ7LHKSZX
        targetContractId: CB6FTO5MOGZJJIMOCHF2FD2XTLSKAWCLQRYTXWBVCR3F3CXD5MDXXHP7
        functionName: close_day
        trigger:
          kind: time
          schedule:
            kind: cron
            expression: 50 1 1 * * *
            timezone: Europe/Rome
        latencyBoundLedgers: 2
        graceLedgers: 2
        catchUp: fire-once
        activeUntil: 1023
  - id: guarded
    network: local
    role: verify
    operator: GD7CLDXU6JEC6DTQXNFVJAVDEJXENB5DBD66EJICDWXVMDGEZ7LHKSZX
    targetContractId: CB6FTO5MOGZJJIMOCHF2FD2XTLSKAWCLQRYTXWBVCR3F3CXD5MDXXHP7
    functionName: rebalance
    trigger:
      kind: time
      schedule:
        kind: interval
        everyMs: 60000
        startAt: 1767225660000
        timezone: UTC
    latencyBoundLedgers: 2
    graceLedgers: 2
    catchUp: fire-all
    activeUntil: 1024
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
    revisions:
      - hash: 52f72e0495ebac4692a8334e2dffcca63397705d5f24d09776559275dbf3cbd3
        activeFrom: 1009
        operator: GD7CLDXU6JEC6DTQXNFVJAVDEJXENB5DBD66EJICDWXVMDGEZ7LHKSZX
        targetContractId: CB6FTO5MOGZJJIMOCHF2FD2XTLSKAWCLQRYTXWBVCR3F3CXD5MDXXHP7
        functionName: rebalance
        trigger:
          kind: time
          schedule:
            kind: interval
            everyMs: 60000
            startAt: 1767225660000
            timezone: UTC
        latencyBoundLedgers: 2
        graceLedgers: 2
        catchUp: fire-all
        activeUntil: 1024
  - id: neighbour
    network: local
    role: verify
    operator: GD7K4KE5XTY3NO3DFPPLONVR4QR3OADC3V4BE7XEDHHX3L3LFL6IZGQP
    targetContractId: CB6FTO5MOGZJJIMOCHF2FD2XTLSKAWCLQRYTXWBVCR3F3CXD5MDXXHP7
    functionName: harvest
    trigger:
      kind: time
      schedule:
        kind: interval
        everyMs: 86400000
        startAt: 1767225665000
        timezone: UTC
    latencyBoundLedgers: 1
    graceLedgers: 1
    catchUp: fire-once
    revisions:
      - hash: f73fee29cc34af727db8f0832b00183d7ed32423438601823290fbcdf7c1a6a0
        activeFrom: 1009
        operator: GD7K4KE5XTY3NO3DFPPLONVR4QR3OADC3V4BE7XEDHHX3L3LFL6IZGQP
        targetContractId: CB6FTO5MOGZJJIMOCHF2FD2XTLSKAWCLQRYTXWBVCR3F3CXD5MDXXHP7
        functionName: harvest
        trigger:
          kind: time
          schedule:
            kind: interval
            everyMs: 86400000
            startAt: 1767225665000
            timezone: UTC
        latencyBoundLedgers: 1
        graceLedgers: 1
        catchUp: fire-once
  - id: reopen
    network: local
    role: verify
    operator: GD7CLDXU6JEC6DTQXNFVJAVDEJXENB5DBD66EJICDWXVMDGEZ7LHKSZX
    targetContractId: CB6FTO5MOGZJJIMOCHF2FD2XTLSKAWCLQRYTXWBVCR3F3CXD5MDXXHP7
    functionName: reopen
    trigger:
      kind: time
      schedule:
        kind: after-last
        everyMs: 86400000
    latencyBoundLedgers: 2
    graceLedgers: 2
    catchUp: fire-once
    revisions:
      - hash: ddc55e9f59fb56094ffc97ddf2f43219aefa3cd2de62ae6c2209370b234f03d4
        activeFrom: 1009
        operator: GD7CLDXU6JEC6DTQXNFVJAVDEJXENB5DBD66EJICDWXVMDGEZ7LHKSZX
        targetContractId: CB6FTO5MOGZJJIMOCHF2FD2XTLSKAWCLQRYTXWBVCR3F3CXD5MDXXHP7
        functionName: reopen
        trigger:
          kind: time
          schedule:
            kind: after-last
            everyMs: 86400000
        latencyBoundLedgers: 2
        graceLedgers: 2
        catchUp: fire-once
