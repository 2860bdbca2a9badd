//! For tests only: nothing here is guarded.
#![no_std]

#[cfg(feature = "router")]
mod router;
#[cfg(feature = "timelock")]
mod timelock;

use soroban_sdk::{Address, Bytes, BytesN, Env, Symbol, contract, contractimpl, symbol_short};

const NOTE: Symbol = symbol_short!("note");

#[contract]
pub struct Probe;

#[contractimpl]
impl Probe {
    pub fn ping() -> u32 {
        7
    }

    pub fn explode() {
        panic!()
    }

    pub fn spin(env: Env) {
        loop {
            env.ledger().sequence();
        }
    }

    pub fn guarded(user: Address) {
        user.require_auth();
    }

    /// Stores `size` bytes and pays their rent for `ledgers`.
    pub fn rent(env: Env, size: u32, ledgers: u32) {
        let mut note = Bytes::new(&env);
        for _ in 0..size / 100 {
            note.extend_from_array(&[0; 100]);
        }
        env.storage().persistent().set(&NOTE, &note);
        env.storage()
            .persistent()
            .extend_ttl(&NOTE, ledgers, ledgers);
    }

    pub fn forget(env: Env) {
        env.storage().persistent().remove(&NOTE);
    }

    pub fn upgrade(env: Env, hash: BytesN<32>) {
        env.deployer().update_current_contract_wasm(hash);
    }
}

#[cfg(feature = "second")]
#[soroban_sdk::contractevent(topics = ["greeted"])]
pub struct Greeted {
    pub times: u32,
}

#[cfg(feature = "second")]
#[contractimpl]
impl Probe {
    pub fn greet(env: Env, times: u32) {
        Greeted { times }.publish(&env);
    }
}
