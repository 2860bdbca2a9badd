# Pays out the reference payroll contract every day at midnight UTC.
# Set OPERATOR to your account, PAYROLL to the contract, and SIDEREAL_OPERATOR_SECRET to the account's key.
networks:
  testnet:
    rpc: [{ name: sdf, url: "https://soroban-testnet.stellar.org" }]

sinks:
  ops: { type: file, path: alerts.jsonl }

workers:
  - id: payroll
    network: testnet
    operator: "${OPERATOR}"
    targetContractId: "${PAYROLL}"
    functionName: disburse
    trigger:
      kind: time
      # The contract counts its period in seconds, so the schedule uses a zone without daylight saving.
      # Set the hour to that of the contract's next_due.
      schedule: { kind: cron, expression: "0 0 * * *", timezone: UTC }
    # One call pays one period, so three days down means three calls.
    catchUp: fire-all
    notDueErrors: [3]
    notify: [ops]
