//! Applies one Soroban operation in a closing ledger and prices what it used.

use crate::{
    failure::Failure,
    invoke,
    network::{self, Ledger, Network},
    ttl,
    wire::{Change, Xdr, list},
};
use anyhow::{Result, bail};
use serde::Deserialize;
use serde_json::{Value, json};
use soroban_env_host::{
    fees::{LedgerEntryRentChange, compute_rent_fee},
    xdr::{AccountId, ContractEvent, OperationBody, ScVal, SorobanTransactionData},
};

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Request {
    ledger: Ledger,
    pub source: Xdr<AccountId>,
    operation: Xdr<OperationBody>,
    pub soroban_data: Xdr<SorobanTransactionData>,
    pub seed: [u8; 32],
}

#[derive(Default)]
pub struct Effects {
    pub return_value: Option<ScVal>,
    pub changes: Vec<Change>,
    pub events: Vec<ContractEvent>,
    /// Size of the events and the return value.
    pub event_bytes: u32,
    pub rent: Vec<LedgerEntryRentChange>,
}

pub fn run(request: Request) -> Result<Value> {
    let network = Network::at(&request.ledger)?;
    let resources = &request.soroban_data.0.resources;
    let mut diagnostics = Vec::new();
    let outcome = match &request.operation.0 {
        OperationBody::InvokeHostFunction(operation) => {
            invoke::run(&request, &network, operation, &mut diagnostics)
        }
        OperationBody::ExtendFootprintTtl(operation) => {
            ttl::extend(&network, resources, operation.extend_to)
        }
        OperationBody::RestoreFootprint(_) => ttl::restore(&network, resources),
        other => bail!("{} is not a Soroban operation", other.name()),
    };
    match outcome {
        Ok(effects) => {
            let rates = &network.config.rent_fee_configuration;
            let rent_fee = compute_rent_fee(&effects.rent, rates, network.ledger.sequence_number);
            Ok(json!({
                "code": "success",
                "returnValue": effects.return_value.map(Xdr),
                "changes": effects.changes,
                "events": list(effects.events),
                "diagnostics": list(diagnostics),
                "refundableFee": (rent_fee + network::events_fee(effects.event_bytes)).to_string(),
                "rentFee": rent_fee.to_string(),
            }))
        }
        Err(error) => {
            let failure: Failure = error.downcast()?;
            diagnostics.push(failure.diagnostic()?);
            Ok(json!({ "code": failure.code, "diagnostics": list(diagnostics) }))
        }
    }
}
