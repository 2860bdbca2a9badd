//! A payroll that needs only a trigger.
//!
//! The owner fixes who is paid, how much and how often. `disburse` takes no arguments and no
//! authorization, so its caller chooses the moment and nothing else.
#![no_std]

use soroban_sdk::{
    Address, Env, Vec, contract, contracterror, contractevent, contractimpl, contracttype,
    token::TokenClient,
};

/// Keeps one `disburse` well inside a transaction's limits on entries and events.
const MAX_RECIPIENTS: u32 = 20;
const SECONDS_PER_LEDGER: u64 = 5;
const WEEK_SECONDS: u64 = 7 * 24 * 60 * 60;

#[contracterror]
#[derive(Clone, Copy, Debug, Eq, PartialEq)]
pub enum Error {
    AlreadyConfigured = 1,
    NotConfigured = 2,
    NotDue = 3,
    InsufficientBalance = 4,
    InvalidConfig = 5,
    InvalidAmount = 6,
    NotOwner = 7,
}

#[contracttype]
#[derive(Clone, Debug, Eq, PartialEq)]
pub struct Recipient {
    pub address: Address,
    pub amount: i128,
}

#[contracttype]
#[derive(Clone, Debug, Eq, PartialEq)]
pub struct Config {
    pub owner: Address,
    /// Seconds.
    pub period: u64,
    pub recipients: Vec<Recipient>,
    pub token: Address,
}

/// One period was paid.
#[contractevent(topics = ["disbursed"])]
#[derive(Clone, Debug, Eq, PartialEq)]
pub struct Disbursed {
    pub due: u64,
    pub next_due: u64,
    pub total: i128,
}

#[contracttype(export = false)]
enum Key {
    Owner,
    Config,
    NextDue,
}

#[contract]
pub struct Payroll;

#[contractimpl]
impl Payroll {
    /// Records who may configure. It runs as part of the deployment, so nobody can get in first.
    pub fn __constructor(env: Env, owner: Address) {
        env.storage().instance().set(&Key::Owner, &owner);
    }

    /// Fixes the payments for good. The first is due `period` seconds from now.
    pub fn configure(
        env: Env,
        owner: Address,
        token: Address,
        recipients: Vec<Recipient>,
        period: u64,
    ) -> Result<(), Error> {
        owner.require_auth();
        let storage = env.storage().instance();
        if storage.get::<_, Address>(&Key::Owner).as_ref() != Some(&owner) {
            return Err(Error::NotOwner);
        }
        if storage.has(&Key::Config) {
            return Err(Error::AlreadyConfigured);
        }
        if period == 0 || !(1..=MAX_RECIPIENTS).contains(&recipients.len()) {
            return Err(Error::InvalidConfig);
        }
        total_of(&recipients)?;
        let first_due = env
            .ledger()
            .timestamp()
            .checked_add(period)
            .ok_or(Error::InvalidConfig)?;
        storage.set(
            &Key::Config,
            &Config {
                owner,
                period,
                recipients,
                token,
            },
        );
        storage.set(&Key::NextDue, &first_due);
        stay_alive(&env, period);
        Ok(())
    }

    /// Moves tokens from `from` into the payroll. A plain transfer to the contract works too.
    pub fn fund(env: Env, from: Address, amount: i128) -> Result<(), Error> {
        from.require_auth();
        let config = Self::config(env.clone())?;
        if amount <= 0 {
            return Err(Error::InvalidAmount);
        }
        TokenClient::new(&env, &config.token).transfer(
            &from,
            env.current_contract_address(),
            &amount,
        );
        Ok(())
    }

    /// Returns tokens to the owner, who must authorize it.
    pub fn withdraw(env: Env, amount: i128) -> Result<(), Error> {
        let config = Self::config(env.clone())?;
        config.owner.require_auth();
        if amount <= 0 {
            return Err(Error::InvalidAmount);
        }
        let token = token_holding(&env, &config, amount)?;
        token.transfer(&env.current_contract_address(), &config.owner, &amount);
        Ok(())
    }

    pub fn config(env: Env) -> Result<Config, Error> {
        env.storage()
            .instance()
            .get(&Key::Config)
            .ok_or(Error::NotConfigured)
    }

    /// When the oldest unpaid period is due, in Unix seconds.
    pub fn next_due(env: Env) -> Result<u64, Error> {
        env.storage()
            .instance()
            .get(&Key::NextDue)
            .ok_or(Error::NotConfigured)
    }

    /// Pays exactly one period, if one is due, and returns the total. Anyone may call.
    pub fn disburse(env: Env) -> Result<i128, Error> {
        let config = Self::config(env.clone())?;
        let due = Self::next_due(env.clone())?;
        if env.ledger().timestamp() < due {
            return Err(Error::NotDue);
        }
        let total = total_of(&config.recipients)?;
        let token = token_holding(&env, &config, total)?;

        // Counted from the due time, so a late call neither shifts the schedule nor loses a period.
        let next_due = due + config.period;
        env.storage().instance().set(&Key::NextDue, &next_due);
        for Recipient { address, amount } in config.recipients.iter() {
            token.transfer(&env.current_contract_address(), &address, &amount);
        }
        stay_alive(&env, config.period);
        Disbursed {
            due,
            next_due,
            total,
        }
        .publish(&env);
        Ok(total)
    }
}

fn total_of(recipients: &Vec<Recipient>) -> Result<i128, Error> {
    recipients
        .iter()
        .try_fold(0i128, |sum, next| {
            sum.checked_add(next.amount).filter(|_| next.amount > 0)
        })
        .ok_or(Error::InvalidConfig)
}

fn token_holding<'a>(env: &Env, config: &Config, amount: i128) -> Result<TokenClient<'a>, Error> {
    let token = TokenClient::new(env, &config.token);
    if token.balance(&env.current_contract_address()) < amount {
        return Err(Error::InsufficientBalance);
    }
    Ok(token)
}

/// Keeps the instance and its code live for two periods and a week. Topping up on every call
/// spreads the rent evenly, so that no one call jumps over its caller's fee cap.
fn stay_alive(env: &Env, period: u64) {
    let wanted = period.saturating_mul(2).saturating_add(WEEK_SECONDS) / SECONDS_PER_LEDGER;
    let ledgers = wanted.min(env.storage().max_ttl().into()) as u32;
    env.storage().instance().extend_ttl(ledgers, ledgers);
}

#[cfg(test)]
mod test;
