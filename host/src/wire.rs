//! The lines on stdin and stdout, and the sandbox's ledger state as seen through them.

use anyhow::{Context, Result};
use serde::{Deserialize, Deserializer, Serialize, Serializer, de, ser};
use serde_json::{Value, json};
use soroban_env_host::{
    DEFAULT_XDR_RW_LIMITS, HostError,
    storage::{EntryWithLiveUntil, SnapshotSource},
    xdr::{LedgerEntry, LedgerKey, ReadXdr, ScErrorCode, ScErrorType, WriteXdr},
};
use std::{io::Write, rc::Rc};

/// An XDR value that is base64 in JSON.
pub struct Xdr<T>(pub T);

impl<T: WriteXdr> Serialize for Xdr<T> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let text = self
            .0
            .to_xdr_base64(DEFAULT_XDR_RW_LIMITS)
            .map_err(ser::Error::custom)?;
        serializer.serialize_str(&text)
    }
}

impl<'de, T: ReadXdr> Deserialize<'de> for Xdr<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let text = String::deserialize(deserializer)?;
        T::from_xdr_base64(text, DEFAULT_XDR_RW_LIMITS)
            .map(Xdr)
            .map_err(de::Error::custom)
    }
}

pub fn list<T>(values: Vec<T>) -> Vec<Xdr<T>> {
    values.into_iter().map(Xdr).collect()
}

pub fn encode(value: &impl WriteXdr) -> Result<Vec<u8>> {
    Ok(value.to_xdr(DEFAULT_XDR_RW_LIMITS)?)
}

pub fn decode<T: ReadXdr>(bytes: &[u8]) -> Result<T> {
    Ok(T::from_xdr(bytes, DEFAULT_XDR_RW_LIMITS)?)
}

#[derive(Deserialize, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Stored {
    pub entry: Xdr<LedgerEntry>,
    pub live_until: Option<u32>,
}

/// The new state of one key. Without `after`, the entry is deleted.
#[derive(Serialize)]
pub struct Change {
    key: Xdr<LedgerKey>,
    after: Option<Stored>,
}

impl Change {
    pub fn new(key: LedgerKey, entry: Option<LedgerEntry>, live_until: Option<u32>) -> Self {
        Self {
            key: Xdr(key),
            after: entry.map(|entry| Stored {
                entry: Xdr(entry),
                live_until,
            }),
        }
    }
}

pub fn send(message: &Value) -> Result<()> {
    let mut stdout = std::io::stdout().lock();
    writeln!(stdout, "{message}")?;
    Ok(stdout.flush()?)
}

pub fn receive() -> Result<Option<String>> {
    Ok(std::io::stdin().lines().next().transpose()?)
}

/// Asks the sandbox for an entry. Archived and expired entries are returned too.
pub fn fetch(key: &LedgerKey) -> Result<Option<Stored>> {
    send(&json!({ "get": Xdr(key.clone()) }))?;
    Ok(serde_json::from_str(
        &receive()?.context("the sandbox has gone")?,
    )?)
}

pub struct SandboxState;

impl SnapshotSource for SandboxState {
    fn get(&self, key: &Rc<LedgerKey>) -> Result<Option<EntryWithLiveUntil>, HostError> {
        let stored = fetch(key).map_err(|_| (ScErrorType::Storage, ScErrorCode::InternalError))?;
        Ok(stored.map(|stored| (Rc::new(stored.entry.0), stored.live_until)))
    }
}
