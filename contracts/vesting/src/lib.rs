//! Grants that unlock at a time. Anyone may call `claim`, since the contract fixes who is paid, how much and when.
#![no_std]

use soroban_sdk::{
    Address, Env, Vec, contract, contracterror, contractimpl, contracttype, token::TokenClient,
};

#[contracttype]
#[derive(Clone)]
pub struct Grant {
    pub account: Address,
    pub amount: i128,
    /// Unix seconds.
    pub unlocks_at: u64,
}

#[contracttype]
enum Key {
    Token,
    Grants,
}

#[contracterror]
#[derive(Copy, Clone)]
pub enum Error {
    InvalidAmount = 1,
}

#[contract]
pub struct Vesting;

#[contractimpl]
impl Vesting {
    /// Takes the sum of the grants from the funder. They cannot be changed afterwards.
    pub fn __constructor(
        env: Env,
        funder: Address,
        token: Address,
        grants: Vec<Grant>,
    ) -> Result<(), Error> {
        funder.require_auth();
        if grants.iter().any(|grant| grant.amount <= 0) {
            return Err(Error::InvalidAmount);
        }
        let total: i128 = grants.iter().map(|grant| grant.amount).sum();
        TokenClient::new(&env, &token).transfer(&funder, env.current_contract_address(), &total);
        env.storage().instance().set(&Key::Token, &token);
        env.storage().instance().set(&Key::Grants, &grants);
        Ok(())
    }

    /// The grants that have unlocked and are not yet paid.
    pub fn claimable(env: Env) -> Vec<Grant> {
        let mut due = Vec::new(&env);
        for grant in grants(&env).iter().filter(|grant| is_due(&env, grant)) {
            due.push_back(grant);
        }
        due
    }

    /// Pays an account what is due to it, and gives the amount. With nothing due it succeeds and pays nothing.
    pub fn claim(env: Env, account: Address) -> i128 {
        let mut left = Vec::new(&env);
        let mut amount = 0;
        for grant in grants(&env) {
            if grant.account == account && is_due(&env, &grant) {
                amount += grant.amount;
            } else {
                left.push_back(grant);
            }
        }
        if amount > 0 {
            env.storage().instance().set(&Key::Grants, &left);
            let token: Address = env.storage().instance().get(&Key::Token).unwrap();
            TokenClient::new(&env, &token).transfer(
                &env.current_contract_address(),
                &account,
                &amount,
            );
        }
        amount
    }
}

fn grants(env: &Env) -> Vec<Grant> {
    env.storage().instance().get(&Key::Grants).unwrap()
}

fn is_due(env: &Env, grant: &Grant) -> bool {
    grant.unlocks_at <= env.ledger().timestamp()
}
