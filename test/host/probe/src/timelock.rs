//! A timelock that anyone may queue on and cancel from.

use soroban_sdk::{Env, contracterror, contractevent, contractimpl};

use crate::{Probe, ProbeArgs, ProbeClient};

#[contracterror]
#[derive(Clone, Copy)]
pub enum TimelockError {
    TooEarly = 207,
    NotQueued = 208,
}

#[contractevent(topics = ["queued"])]
pub struct Queued {
    #[topic]
    pub proposal_id: u32,
    pub eta: u64,
}

#[contractevent(topics = ["canceled"])]
pub struct Canceled {
    #[topic]
    pub proposal_id: u32,
}

#[contractimpl]
impl Probe {
    pub fn queue(env: Env, proposal_id: u32, delay: u64) {
        let eta = env.ledger().timestamp() + delay;
        env.storage().instance().set(&proposal_id, &eta);
        Queued { proposal_id, eta }.publish(&env);
    }

    pub fn cancel(env: Env, proposal_id: u32) {
        env.storage().instance().remove(&proposal_id);
        Canceled { proposal_id }.publish(&env);
    }

    pub fn execute(env: Env, proposal_id: u32) -> Result<(), TimelockError> {
        let storage = env.storage().instance();
        let eta: u64 = storage.get(&proposal_id).ok_or(TimelockError::NotQueued)?;
        if env.ledger().timestamp() < eta {
            return Err(TimelockError::TooEarly);
        }
        storage.remove(&proposal_id);
        Ok(())
    }

    /// When a proposal may be executed, while it is queued.
    pub fn eta(env: Env, proposal_id: u32) -> Option<u64> {
        env.storage().instance().get(&proposal_id)
    }
}
