# Pages someone when a SEP-40 price feed stops, and resolves the incident when it goes on.
# Set RPC_URL to a mainnet node, ORACLE to the feed's contract, and PAGERDUTY_KEY to an Events API v2 integration key.
networks:
  mainnet:
    rpc: [{ name: primary, url: "${RPC_URL}" }]
    notify: [pager] # a node that is away would otherwise look like a quiet night

sinks:
  pager: { type: pagerduty, routingKey: "${PAGERDUTY_KEY}" }

monitors:
  # The feed is updated every 5 minutes, so this is two updates missed. Only the update is selected: without
  # `functions`, anyone's call of the contract would count as a sign of life.
  - id: oracle-silent
    network: mainnet
    select: { addresses: ["${ORACLE}"], functions: [set_price] }
    absentFor: 11m
    severity: critical
    notify: [pager]

  # A feed can go on being updated and leave one asset out.
  - id: no-btc-price
    network: mainnet
    read: { contractId: "${ORACLE}", functionName: lastprice, args: [{ Other: BTC }] }
    when: result == null || result.price <= 0
    severity: critical
    notify: [pager]

  # Ledgers close about 5 seconds apart, so this is a week before the contract is archived.
  - id: oracle-expiring
    network: mainnet
    read: { ttl: "${ORACLE}" }
    when: result < 120960
    everyLedgers: 720
    severity: warning
    notify: [pager]
