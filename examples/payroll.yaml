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
      # Set the time to the contract's next_due, rounded up to the minute, and start the worker less than a day before
      # it. A window that opens before its period is due has to wait, and is judged missed.
      schedule: { kind: cron, expression: "0 0 * * *", timezone: UTC }
    # One call pays one period, so three days down means three calls.
    catchUp: fire-all
    notDueErrors: [3]
    notify: [ops]
