//! Decodes ledgers with the stellar-xdr crate, for the tests of what the sandbox writes.
//!
//! Each line of stdin is a LedgerCloseMeta in base64, and each line of stdout what it holds.

use anyhow::{Result, bail, ensure};
use serde_json::{Value, json};
use sha2::{Digest, Sha256};
use soroban_env_host::xdr::{
    GeneralizedTransactionSet, HostFunction, LedgerCloseMeta, Limits, OperationBody, ReadXdr,
    ScVal, StellarValueExt, TransactionEnvelope, TransactionPhase, WriteXdr,
};

fn addresses_passed(envelope: &TransactionEnvelope) -> Vec<String> {
    let TransactionEnvelope::Tx(envelope) = envelope else {
        return vec![];
    };
    let mut addresses = vec![];
    for operation in &envelope.tx.operations {
        if let OperationBody::InvokeHostFunction(invocation) = &operation.body
            && let HostFunction::InvokeContract(call) = &invocation.host_function
        {
            addresses.extend(call.args.iter().filter_map(|arg| match arg {
                ScVal::Address(address) => Some(address.to_string()),
                _ => None,
            }));
        }
    }
    addresses
}

fn describe(encoded: &str) -> Result<Value> {
    let meta = LedgerCloseMeta::from_xdr_base64(encoded, Limits::none())?;
    ensure!(meta.to_xdr_base64(Limits::none())? == encoded);
    let LedgerCloseMeta::V2(meta) = meta else {
        bail!("it is not of version 2");
    };
    let header = &meta.ledger_header.header;
    let close_time_ms = match &header.scp_value.ext {
        StellarValueExt::SignedMs(value) => Some(value.close_time_ms.0),
        StellarValueExt::EmptyTxSetMs(value) => Some(value.close_time_ms.0),
        _ => None,
    };
    let GeneralizedTransactionSet::V1(set) = &meta.tx_set;
    let mut addresses = vec![];
    for phase in &set.phases {
        if let TransactionPhase::V1(soroban) = phase {
            let clusters = soroban.execution_stages.iter().flat_map(|stage| &stage.0);
            let envelopes = clusters.flat_map(|cluster| &cluster.0);
            addresses.extend(envelopes.flat_map(addresses_passed));
        }
    }
    Ok(json!({
        "hash": format!("{:x}", Sha256::digest(header.to_xdr(Limits::none())?)),
        "protocol": header.ledger_version,
        "value": header.scp_value.ext.name(),
        "closeTimeMs": close_time_ms,
        "addresses": addresses,
    }))
}

fn main() -> Result<()> {
    for line in std::io::stdin().lines() {
        println!("{}", describe(&line?)?);
    }
    Ok(())
}
