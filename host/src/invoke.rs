//! Hands a host function its footprint, and holds the result to the declared resources.
//! On a real network these steps are stellar-core's; the call itself is the host's.

use crate::{
    apply::{Effects, Request},
    failure::{Failure, within},
    network::{self, Network},
    wire::{Change, Stored, decode, encode, fetch},
};
use anyhow::{Result, bail};
use soroban_env_host::{
    Host, HostError, ModuleCache,
    budget::Budget,
    e2e_invoke::{
        LedgerEntryChange, TtlLedgerEntryMeta, entry_size_for_rent, extract_rent_changes,
        invoke_host_function,
    },
    ledger_info::get_key_durability,
    storage::Storage,
    xdr::{
        ContractDataDurability, DiagnosticEvent, InvokeHostFunctionOp, LedgerEntry,
        LedgerEntryData, LedgerKey, ScError, SorobanTransactionData,
    },
};
use std::collections::BTreeMap;

struct Inputs {
    /// One for each key of the footprint, in its order.
    encoded: Vec<(Option<Vec<u8>>, Option<TtlLedgerEntryMeta>)>,
    existing: BTreeMap<LedgerKey, LedgerEntry>,
    restored: Vec<u32>,
    modules: ModuleCache,
}

pub fn run(
    request: &Request,
    network: &Network,
    operation: &InvokeHostFunctionOp,
    diagnostics: &mut Vec<DiagnosticEvent>,
) -> Result<Effects> {
    let resources = &request.soroban_data.0.resources;
    let inputs = load(network, &request.soroban_data.0)?;
    let budget = network.budget(resources.instructions.into(), network::MAX_MEMORY.into())?;
    let result = invoke_host_function(
        &budget,
        true,
        encode(&operation.host_function)?,
        encode(resources)?,
        &inputs.restored,
        encode(&request.source.0)?,
        operation
            .auth
            .iter()
            .map(encode)
            .collect::<Result<Vec<_>>>()?
            .into_iter(),
        network.ledger.clone(),
        inputs.encoded.into_iter(),
        request.seed.to_vec(),
        diagnostics,
        None,
        Some(inputs.modules),
    );
    let failed = |error| failure_of(error, &budget, resources.instructions);
    let result = result.map_err(failed)?;
    let value = result.encoded_invoke_result.map_err(failed)?;

    let written = result
        .ledger_changes
        .iter()
        .flat_map(|change| &change.encoded_new_value);
    within(
        "bytes written",
        written.map(Vec::len).sum(),
        resources.write_bytes as usize,
    )?;
    let events = result.encoded_contract_events;
    let event_bytes = value.len() + events.iter().map(Vec::len).sum::<usize>();
    within(
        "bytes of events and return value",
        event_bytes,
        network::MAX_EVENT_BYTES,
    )?;

    let changes = result
        .ledger_changes
        .iter()
        .map(|change| change_of(change, &inputs.existing));
    Ok(Effects {
        return_value: Some(decode(&value)?),
        changes: changes
            .filter_map(Result::transpose)
            .collect::<Result<_>>()?,
        events: events
            .iter()
            .map(|event| decode(event))
            .collect::<Result<_>>()?,
        event_bytes: event_bytes as u32,
        rent: extract_rent_changes(&result.ledger_changes),
    })
}

fn load(network: &Network, data: &SorobanTransactionData) -> Result<Inputs> {
    let unmetered = network.budget(u64::MAX, u64::MAX)?;
    let compiler = Host::with_storage_and_budget(Storage::default(), unmetered.clone());
    let modules = ModuleCache::new(&compiler)?;
    let mut inputs = Inputs {
        encoded: Vec::new(),
        existing: BTreeMap::new(),
        restored: Vec::new(),
        modules,
    };
    let footprint = &data.resources.footprint;
    let read_only = footprint.read_only.iter().map(|key| (key, None));
    let read_write = footprint.read_write.iter().zip((0..).map(Some));
    let mut disk_bytes = 0;

    for (key, write_index) in read_only.chain(read_write) {
        let lapsed = |until: u32| until < network.ledger.sequence_number;
        let temporary = get_key_durability(key) == Some(ContractDataDurability::Temporary);
        let found =
            fetch(key)?.filter(|stored| !(temporary && stored.live_until.is_some_and(lapsed)));
        let Some(Stored {
            entry,
            mut live_until,
        }) = found
        else {
            inputs.encoded.push((None, None));
            continue;
        };
        let bytes = encode(&entry.0)?;
        if live_until.is_some_and(lapsed) {
            let asked = write_index.filter(|index| network::archived_indexes(data).contains(index));
            inputs.restored.push(asked.ok_or_else(Failure::archived)?);
            live_until = Some(network.restored_until());
            disk_bytes += bytes.len();
        } else if let LedgerEntryData::ContractCode(code) = &entry.0.data {
            // Validators keep live code parsed, so a call pays for parsing only what it restores.
            inputs.modules.parse_and_cache_module_simple(
                &compiler,
                network::PROTOCOL,
                &code.code,
            )?;
        } else if live_until.is_none() {
            disk_bytes += bytes.len();
        }
        let entry_size_for_rent = entry_size_for_rent(&unmetered, &entry.0, bytes.len() as u32)?;
        let ttl = live_until.map(|live_until_ledger| TtlLedgerEntryMeta {
            live_until_ledger,
            entry_size_for_rent,
        });
        inputs.encoded.push((Some(bytes), ttl));
        inputs.existing.insert(key.clone(), entry.0);
    }
    within(
        "bytes read from disk",
        disk_bytes,
        data.resources.disk_read_bytes as usize,
    )?;
    Ok(inputs)
}

fn failure_of(error: HostError, budget: &Budget, instructions: u32) -> anyhow::Error {
    let explain = || -> Result<Failure> {
        within(
            "instructions",
            budget.get_cpu_insns_consumed()? as usize,
            instructions as usize,
        )?;
        within(
            "bytes of memory",
            budget.get_mem_bytes_consumed()? as usize,
            network::MAX_MEMORY as usize,
        )?;
        Ok(Failure::trapped(ScError::try_from(error.error)?))
    };
    explain().map_or_else(|error| error, Into::into)
}

/// `None` where the call left the key as it was.
fn change_of(
    change: &LedgerEntryChange,
    existing: &BTreeMap<LedgerKey, LedgerEntry>,
) -> Result<Option<Change>> {
    let key: LedgerKey = decode(&change.encoded_key)?;
    let ttl = change.ttl_change.as_ref();
    let extended = ttl.is_some_and(|ttl| ttl.new_live_until_ledger > ttl.old_live_until_ledger);
    let after = match &change.encoded_new_value {
        Some(bytes) => Some(sized(bytes)?),
        None if change.read_only && extended => existing.get(&key).cloned(),
        None if !change.read_only && existing.contains_key(&key) => None,
        None => return Ok(None),
    };
    Ok(Some(Change::new(
        key,
        after,
        ttl.map(|ttl| ttl.new_live_until_ledger),
    )))
}

fn sized(bytes: &[u8]) -> Result<LedgerEntry> {
    let entry: LedgerEntry = decode(bytes)?;
    match &entry.data {
        LedgerEntryData::ContractCode(code) => {
            within("bytes of Wasm", code.code.len(), network::MAX_CODE_BYTES)?
        }
        LedgerEntryData::ContractData(_) => within(
            "bytes in one entry",
            bytes.len(),
            network::MAX_DATA_ENTRY_BYTES,
        )?,
        LedgerEntryData::Account(_) | LedgerEntryData::Trustline(_) => (),
        other => bail!("the host wrote a {} entry", other.name()),
    }
    Ok(entry)
}
