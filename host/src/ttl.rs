//! `extendFootprintTtl` and `restoreFootprint`, which run no contract. The host prices their rent.

use crate::{
    apply::Effects,
    failure::{Failure, within},
    network::Network,
    wire::{Change, Stored, encode, fetch},
};
use anyhow::{Result, ensure};
use soroban_env_host::{
    e2e_invoke::entry_size_for_rent,
    fees::LedgerEntryRentChange,
    ledger_info::get_key_durability,
    xdr::{ContractDataDurability, LedgerEntry, LedgerKey, SorobanResources},
};

/// Skips entries that are missing, archived or already live for long enough.
pub fn extend(network: &Network, resources: &SorobanResources, extend_to: u32) -> Result<Effects> {
    let keys = &resources.footprint.read_only;
    ensure!(
        resources.footprint.read_write.is_empty()
            && keys.iter().all(|key| get_key_durability(key).is_some()),
        Failure::malformed("only read-only contract data and code can be extended")
    );
    ensure!(
        extend_to < network.ledger.max_entry_ttl,
        Failure::malformed("extendTo is over the largest TTL")
    );
    let now = network.ledger.sequence_number;
    let mut effects = Effects::default();
    for key in keys.iter() {
        if let Some(Stored {
            entry,
            live_until: Some(until),
        }) = fetch(key)?
            && (now..now + extend_to).contains(&until)
        {
            renew(&mut effects, network, entry.0, Some(until), now + extend_to)?;
        }
    }
    Ok(effects)
}

/// Skips entries that are missing or live.
pub fn restore(network: &Network, resources: &SorobanResources) -> Result<Effects> {
    let keys = &resources.footprint.read_write;
    ensure!(
        resources.footprint.read_only.is_empty() && keys.iter().all(is_persistent),
        Failure::malformed("only read-write persistent data and code can be restored")
    );
    let mut effects = Effects::default();
    let mut bytes = 0;
    for key in keys.iter() {
        if let Some(Stored {
            entry,
            live_until: Some(until),
        }) = fetch(key)?
            && until < network.ledger.sequence_number
        {
            bytes += encode(&entry.0)?.len();
            renew(
                &mut effects,
                network,
                entry.0,
                None,
                network.restored_until(),
            )?;
        }
    }
    within(
        "bytes read from disk",
        bytes,
        resources.disk_read_bytes as usize,
    )?;
    within("bytes written", bytes, resources.write_bytes as usize)?;
    Ok(effects)
}

fn is_persistent(key: &LedgerKey) -> bool {
    get_key_durability(key) == Some(ContractDataDurability::Persistent)
}

/// An archived entry has no `paid_until`: it pays rent as a new one does.
fn renew(
    effects: &mut Effects,
    network: &Network,
    entry: LedgerEntry,
    paid_until: Option<u32>,
    until: u32,
) -> Result<()> {
    let key = entry.to_key();
    let size = entry_size_for_rent(
        &network.budget(u64::MAX, u64::MAX)?,
        &entry,
        encode(&entry)?.len() as u32,
    )?;
    effects.rent.push(LedgerEntryRentChange {
        is_persistent: is_persistent(&key),
        is_code_entry: matches!(key, LedgerKey::ContractCode(_)),
        old_size_bytes: paid_until.map_or(0, |_| size),
        new_size_bytes: size,
        old_live_until_ledger: paid_until.unwrap_or(0),
        new_live_until_ledger: until,
    });
    effects
        .changes
        .push(Change::new(key, Some(entry), Some(until)));
    Ok(())
}
