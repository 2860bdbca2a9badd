//! Stellar's Soroban host behind a line protocol. It keeps no ledger state.
//!
//! Each line of stdin is a request, answered by one line of stdout: `{"result": …}` or
//! `{"error": "…"}`. Before answering, the program may write `{"get": key}` any number of times,
//! and reads the entry, or `null`, from the next line. XDR travels as base64.

mod apply;
mod failure;
mod invoke;
mod network;
mod simulate;
mod ttl;
mod wire;

use anyhow::Result;
use serde::Deserialize;
use serde_json::{Value, json};
use soroban_env_host::xdr::SorobanTransactionData;
use wire::Xdr;

#[derive(Deserialize)]
#[serde(
    tag = "method",
    rename_all = "camelCase",
    rename_all_fields = "camelCase"
)]
enum Request {
    ProtocolVersion,
    MemoryCosts,
    Simulate(simulate::Request),
    Apply(apply::Request),
    NonRefundableFee {
        soroban_data: Xdr<SorobanTransactionData>,
        transaction_size: u32,
    },
}

fn answer(line: &str) -> Result<Value> {
    Ok(match serde_json::from_str(line)? {
        Request::ProtocolVersion => json!(network::PROTOCOL),
        Request::MemoryCosts => json!(wire::list(network::memory_costs()?.0.to_vec())),
        Request::Simulate(request) => simulate::run(request)?,
        Request::Apply(request) => apply::run(request)?,
        Request::NonRefundableFee {
            soroban_data,
            transaction_size,
        } => {
            let fee = network::non_refundable_fee(&soroban_data.0, transaction_size);
            json!(fee.map(|stroops| stroops.to_string()))
        }
    })
}

fn serve() -> Result<()> {
    while let Some(line) = wire::receive()? {
        wire::send(&match answer(&line) {
            Ok(result) => json!({ "result": result }),
            Err(error) => json!({ "error": format!("{error:#}") }),
        })?;
    }
    Ok(())
}

fn main() -> Result<()> {
    // The host recurses up to its own depth limits, which an unoptimized build needs room for.
    let server = std::thread::Builder::new()
        .stack_size(256 << 20)
        .spawn(serve)?;
    server
        .join()
        .unwrap_or_else(|panic| std::panic::resume_unwind(panic))
}
