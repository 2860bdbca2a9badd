//! Network settings. Fee rates and limits are mainnet's of July 2026; TTLs come from the sandbox.

use anyhow::{Context, Result};
use serde::Deserialize;
use sha2::{Digest, Sha256};
use soroban_env_host::{
    LedgerInfo,
    budget::{Budget, CostTracker},
    fees::{
        FeeConfiguration, MINIMUM_RENT_WRITE_FEE_PER_1KB, RentFeeConfiguration,
        TransactionResources, compute_transaction_resource_fee,
    },
    ledger_info::get_key_durability,
    meta::INTERFACE_VERSION,
    xdr::{
        ContractCostParamEntry, ContractCostParams, ContractCostType, ExtensionPoint,
        SorobanTransactionData, SorobanTransactionDataExt,
    },
};
use soroban_simulation::NetworkConfig;

pub const PROTOCOL: u32 = INTERFACE_VERSION.protocol;

const MAX_INSTRUCTIONS: u32 = 400_000_000;
pub const MAX_MEMORY: u32 = 41_943_040;
const MAX_FOOTPRINT_ENTRIES: usize = 400;
const MAX_DISK_READ_ENTRIES: u32 = 200;
const MAX_WRITE_ENTRIES: u32 = 200;
const MAX_DISK_READ_BYTES: u32 = 200_000;
const MAX_WRITE_BYTES: u32 = 132_096;
const MAX_TRANSACTION_BYTES: u32 = 132_096;
pub const MAX_EVENT_BYTES: usize = 16_384;
pub const MAX_DATA_ENTRY_BYTES: usize = 65_536;
pub const MAX_CODE_BYTES: usize = 131_072;

const FEES: FeeConfiguration = FeeConfiguration {
    fee_per_instruction_increment: 7,
    fee_per_disk_read_entry: 1_563,
    fee_per_write_entry: 2_500,
    fee_per_disk_read_1kb: 447,
    fee_per_write_1kb: 875,
    fee_per_historical_1kb: 4_059,
    fee_per_contract_event_1kb: 5_000,
    fee_per_transaction_size_1kb: 406,
};

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Ledger {
    sequence: u32,
    close_time: u64,
    network_passphrase: String,
    base_reserve: u32,
    min_temporary_ttl: u32,
    min_persistent_ttl: u32,
    max_entry_ttl: u32,
    rent_factor: f64,
}

pub struct Network {
    pub config: NetworkConfig,
    pub ledger: LedgerInfo,
}

impl Network {
    pub fn at(ledger: &Ledger) -> Result<Self> {
        let config = NetworkConfig {
            fee_configuration: FEES,
            rent_fee_configuration: RentFeeConfiguration {
                // The rate rises with the size of all Soroban state, and a sandbox holds little.
                fee_per_rent_1kb: (MINIMUM_RENT_WRITE_FEE_PER_1KB as f64 * ledger.rent_factor)
                    as i64,
                fee_per_write_1kb: FEES.fee_per_write_1kb,
                fee_per_write_entry: FEES.fee_per_write_entry,
                persistent_rent_rate_denominator: 1_215,
                temporary_rent_rate_denominator: 2_430,
            },
            tx_max_instructions: MAX_INSTRUCTIONS.into(),
            tx_memory_limit: MAX_MEMORY,
            cpu_cost_params: calibrated_costs(|cost| cost.cpu)?,
            memory_cost_params: memory_costs()?,
            min_temp_entry_ttl: ledger.min_temporary_ttl,
            min_persistent_entry_ttl: ledger.min_persistent_ttl,
            max_entry_ttl: ledger.max_entry_ttl,
        };
        let mut info = LedgerInfo {
            protocol_version: PROTOCOL,
            sequence_number: ledger.sequence,
            timestamp: ledger.close_time,
            network_id: Sha256::digest(&ledger.network_passphrase).into(),
            base_reserve: ledger.base_reserve,
            ..LedgerInfo::default()
        };
        config.fill_config_fields_in_ledger_info(&mut info);
        Ok(Self {
            config,
            ledger: info,
        })
    }

    pub fn budget(&self, instructions: u64, memory: u64) -> Result<Budget> {
        let NetworkConfig {
            cpu_cost_params,
            memory_cost_params,
            ..
        } = &self.config;
        Ok(Budget::try_from_configs(
            instructions,
            memory,
            cpu_cost_params.clone(),
            memory_cost_params.clone(),
        )?)
    }

    /// The last ledger in which an entry restored now is live.
    pub fn restored_until(&self) -> u32 {
        self.ledger.sequence_number + self.ledger.min_persistent_entry_ttl - 1
    }
}

/// Nodes serve these as a setting, since code pays rent for the memory that it takes once parsed.
pub fn memory_costs() -> Result<ContractCostParams> {
    calibrated_costs(|cost| cost.mem)
}

/// The host ships its calibrated cost model but does not expose the terms, so they are read off
/// its default budget. A linear term is the cost of 128 units of input.
fn calibrated_costs(dimension: fn(CostTracker) -> u64) -> Result<ContractCostParams> {
    let mut params = Vec::new();
    for kind in ContractCostType::variants() {
        let cost = |input: u64| -> Result<i64> {
            let budget = Budget::default();
            budget.charge(kind, budget.get_tracker(kind)?.inputs.map(|_| input))?;
            Ok(dimension(budget.get_tracker(kind)?).try_into()?)
        };
        let const_term = cost(0)?;
        // 128 units of the dearest operations do not fit in the default budget.
        let slope = |units: u64| Some((cost(units).ok()? - const_term) * 128 / units as i64);
        let linear_term = [128, 16, 1]
            .into_iter()
            .find_map(slope)
            .context("no input fits the budget")?;
        params.push(ContractCostParamEntry {
            ext: ExtensionPoint::V0,
            const_term,
            linear_term,
        });
    }
    Ok(ContractCostParams(params.try_into()?))
}

/// Indexes into the read-write footprint of the entries that a call asks to have restored.
pub fn archived_indexes(data: &SorobanTransactionData) -> &[u32] {
    match &data.ext {
        SorobanTransactionDataExt::V0 => &[],
        SorobanTransactionDataExt::V1(ext) => &ext.archived_soroban_entries,
    }
}

/// `None` when the declared resources are over the network's limits.
pub fn non_refundable_fee(data: &SorobanTransactionData, transaction_size: u32) -> Option<i64> {
    let footprint = &data.resources.footprint;
    let keys = || {
        footprint
            .read_only
            .iter()
            .chain(footprint.read_write.iter())
    };
    // Live Soroban state is in memory: only classic and archived entries are read from disk.
    let classic = keys()
        .filter(|key| get_key_durability(key).is_none())
        .count();
    let resources = TransactionResources {
        instructions: data.resources.instructions,
        disk_read_entries: (classic + archived_indexes(data).len()) as u32,
        write_entries: footprint.read_write.len() as u32,
        disk_read_bytes: data.resources.disk_read_bytes,
        write_bytes: data.resources.write_bytes,
        contract_events_size_bytes: 0,
        transaction_size_bytes: transaction_size,
    };
    let allowed = keys().count() <= MAX_FOOTPRINT_ENTRIES
        && resources.instructions <= MAX_INSTRUCTIONS
        && resources.disk_read_entries <= MAX_DISK_READ_ENTRIES
        && resources.write_entries <= MAX_WRITE_ENTRIES
        && resources.disk_read_bytes <= MAX_DISK_READ_BYTES
        && resources.write_bytes <= MAX_WRITE_BYTES
        && transaction_size <= MAX_TRANSACTION_BYTES;
    allowed.then(|| compute_transaction_resource_fee(&resources, &FEES).0)
}

/// The refundable fee for the bytes of a call's events and return value.
pub fn events_fee(bytes: u32) -> i64 {
    let resources = TransactionResources {
        instructions: 0,
        disk_read_entries: 0,
        write_entries: 0,
        disk_read_bytes: 0,
        write_bytes: 0,
        contract_events_size_bytes: bytes,
        transaction_size_bytes: 0,
    };
    compute_transaction_resource_fee(&resources, &FEES).1
}

#[cfg(test)]
mod test {
    use super::*;

    #[test]
    fn the_recovered_cost_model_charges_what_the_hosts_own_does() -> Result<()> {
        let (cpu, memory) = (
            calibrated_costs(|cost| cost.cpu)?,
            calibrated_costs(|cost| cost.mem)?,
        );
        for kind in ContractCostType::variants() {
            let ours = Budget::try_from_configs(u64::MAX, u64::MAX, cpu.clone(), memory.clone())?;
            let theirs = Budget::default();
            let input = theirs.get_tracker(kind)?.inputs.map(|_| 1);
            ours.charge(kind, input)?;
            theirs.charge(kind, input)?;
            assert_eq!(
                ours.get_tracker(kind)?,
                theirs.get_tracker(kind)?,
                "{kind:?}"
            );
        }
        Ok(())
    }

    #[test]
    fn prices_declared_resources_up_to_the_limit() {
        let mut data = SorobanTransactionData::default();
        data.resources.instructions = 400_000_000;
        // 40,000 increments at 7, one KiB of history (724 + 300 bytes), and 724 bytes at 406 a KiB.
        assert_eq!(non_refundable_fee(&data, 724), Some(280_000 + 4_059 + 288));
        data.resources.instructions += 1;
        assert_eq!(non_refundable_fee(&data, 724), None);
    }
}
