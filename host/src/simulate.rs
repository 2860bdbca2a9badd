//! `simulateTransaction`, by the library that stellar-rpc uses for it.

use crate::{
    network::{Ledger, Network},
    wire::{Change, SandboxState, Xdr, encode, list},
};
use anyhow::{Context, Result, bail};
use serde::Deserialize;
use serde_json::{Value, json};
use sha2::{Digest, Sha256};
use soroban_env_host::{
    e2e_invoke::RecordingInvocationAuthMode,
    xdr::{
        AccountId, InvokeHostFunctionOp, LedgerFootprint, OperationBody, SorobanTransactionData,
    },
};
use soroban_simulation::{
    AutoRestoringSnapshotSource,
    simulation::{
        LedgerEntryDiff, SimulationAdjustmentConfig, simulate_extend_ttl_op,
        simulate_invoke_host_function_op, simulate_restore_op,
    },
};
use std::{
    hash::{BuildHasher, RandomState},
    rc::Rc,
};

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
enum AuthMode {
    Enforce,
    Record,
    RecordAllowNonroot,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Request {
    ledger: Ledger,
    source: Xdr<AccountId>,
    operation: Xdr<OperationBody>,
    soroban_data: Option<Xdr<SorobanTransactionData>>,
    auth_mode: AuthMode,
    instruction_leeway: u32,
    use_upgraded_auth: bool,
}

impl Request {
    fn footprint(&self) -> Result<&LedgerFootprint> {
        let data = self
            .soroban_data
            .as_ref()
            .context("the transaction has no footprint to extend or restore")?;
        Ok(&data.0.resources.footprint)
    }

    fn margins(&self) -> SimulationAdjustmentConfig {
        let mut margins = SimulationAdjustmentConfig::default_adjustment();
        let instructions = &mut margins.instructions.additive_factor;
        *instructions = self.instruction_leeway.max(*instructions);
        margins
    }
}

pub fn run(request: Request) -> Result<Value> {
    let network = Network::at(&request.ledger)?;
    let outcome = match &request.operation.0 {
        OperationBody::InvokeHostFunction(operation) => invoke(&request, &network, operation),
        OperationBody::ExtendFootprintTtl(operation) => {
            extend(&request, &network, operation.extend_to)
        }
        OperationBody::RestoreFootprint(_) => restore(&request, &network),
        other => bail!("{} is not a Soroban operation", other.name()),
    };
    Ok(outcome.unwrap_or_else(|error| json!({ "ok": false, "error": format!("{error:#}") })))
}

fn invoke(request: &Request, network: &Network, operation: &InvokeHostFunctionOp) -> Result<Value> {
    let record =
        |root_only| RecordingInvocationAuthMode::recording(root_only, request.use_upgraded_auth);
    let auth = match request.auth_mode {
        AuthMode::Enforce => RecordingInvocationAuthMode::Enforcing(operation.auth.to_vec()),
        AuthMode::Record => record(true),
        AuthMode::RecordAllowNonroot => record(false),
    };
    // Recorded nonces come from the seed, so two simulations of one call must not share it.
    let seed = Sha256::digest(
        RandomState::new()
            .hash_one(encode(operation)?)
            .to_be_bytes(),
    );
    let simulated = simulate_invoke_host_function_op(
        Rc::new(SandboxState),
        &network.config,
        &request.margins(),
        &network.ledger,
        operation.host_function.clone(),
        auth,
        &request.source.0,
        seed.into(),
        true,
    )?;
    let diagnostics = list(simulated.diagnostic_events);
    Ok(match simulated.invoke_result {
        Ok(value) => json!({
            "ok": true,
            "sorobanData": simulated.transaction_data.map(Xdr),
            "returnValue": Xdr(value),
            "auth": list(simulated.auth),
            "changes": simulated.modified_entries.into_iter().filter_map(change).collect::<Vec<_>>(),
            "diagnostics": diagnostics,
        }),
        Err(error) => {
            json!({ "ok": false, "error": format!("{error:?}"), "diagnostics": diagnostics })
        }
    })
}

fn change(diff: LedgerEntryDiff) -> Option<Change> {
    let key = diff
        .state_after
        .as_ref()
        .or(diff.state_before.as_ref())?
        .to_key();
    Some(Change::new(key, diff.state_after, None))
}

fn extend(request: &Request, network: &Network, extend_to: u32) -> Result<Value> {
    let Network { config, ledger } = network;
    if extend_to >= ledger.max_entry_ttl {
        bail!(
            "extendTo is {extend_to}, and must be below {}",
            ledger.max_entry_ttl
        );
    }
    let (keys, margins) = (&request.footprint()?.read_only, request.margins());
    let state = AutoRestoringSnapshotSource::new(Rc::new(SandboxState), ledger)?;
    let extension = simulate_extend_ttl_op(&state, config, &margins, ledger, keys, extend_to)?;
    let restore = state.simulate_restore_keys_op(config, &margins, ledger)?;
    Ok(json!({
        "ok": true,
        "sorobanData": Xdr(extension.transaction_data),
        "restore": restore.map(|restore| Xdr(restore.transaction_data)),
    }))
}

fn restore(request: &Request, network: &Network) -> Result<Value> {
    let keys = &request.footprint()?.read_write;
    let restore = simulate_restore_op(
        &SandboxState,
        &network.config,
        &request.margins(),
        &network.ledger,
        keys,
    )?;
    Ok(json!({ "ok": true, "sorobanData": Xdr(restore.transaction_data) }))
}
