//! Calls other contracts on request. test/support/router.ts has its scripted twin.

use crate::{Probe, ProbeArgs, ProbeClient};
use soroban_sdk::{Address, Env, Error, Symbol, Val, Vec, contractimpl};

#[contractimpl]
impl Probe {
    pub fn __constructor(env: Env, steps: Vec<(Address, Symbol, Vec<Val>, bool)>) {
        Self::route(env, steps, false);
    }

    /// A step is a contract, its function, the arguments, and whether to carry on if the call fails.
    pub fn route(env: Env, steps: Vec<(Address, Symbol, Vec<Val>, bool)>, then_fail: bool) {
        for (contract, function, args, swallow) in steps {
            if swallow {
                let _ = env.try_invoke_contract::<Val, Error>(&contract, &function, args);
            } else {
                env.invoke_contract::<Val>(&contract, &function, args);
            }
        }
        if then_fail {
            panic!()
        }
    }

    /// Emits any event, which the SDK's typed events cannot do.
    #[allow(deprecated)]
    pub fn publish(env: Env, topics: Vec<Val>, data: Val) {
        env.events().publish(topics, data);
    }

    pub fn take_one(_value: Val) {}

    pub fn take_two(_first: Val, _second: Val) {}
}
