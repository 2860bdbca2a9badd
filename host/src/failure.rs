//! How an operation fails inside a ledger, and the diagnostic event that says why.

use anyhow::Result;
use soroban_env_host::xdr::{
    ContractEvent, ContractEventBody, ContractEventType, ContractEventV0, DiagnosticEvent,
    ExtensionPoint, ScError, ScErrorCode, ScString, ScSymbol, ScVal,
};
use std::fmt;

/// An operation's result code with its reason. Any other error is a fault in this program.
#[derive(Debug)]
pub struct Failure {
    pub code: &'static str,
    topic: &'static str,
    error: ScError,
    message: String,
}

impl Failure {
    fn new(code: &'static str, error: ScError, message: &str) -> Self {
        Self {
            code,
            topic: "error",
            error,
            message: message.into(),
        }
    }

    pub fn malformed(message: &str) -> Self {
        Self::new(
            "malformed",
            ScError::Storage(ScErrorCode::InvalidInput),
            message,
        )
    }

    pub fn archived() -> Self {
        let message = "the footprint holds an archived entry that the transaction does not restore";
        Self::new(
            "entryArchived",
            ScError::Value(ScErrorCode::InvalidInput),
            message,
        )
    }

    pub fn over_limit(message: &str) -> Self {
        Self::new(
            "resourceLimitExceeded",
            ScError::Budget(ScErrorCode::ExceededLimit),
            message,
        )
    }

    pub fn trapped(error: ScError) -> Self {
        Self {
            topic: "host_fn_failed",
            ..Self::new("trapped", error, "the host function failed")
        }
    }

    pub fn diagnostic(&self) -> Result<DiagnosticEvent> {
        let topics = [
            ScVal::Symbol(ScSymbol(self.topic.try_into()?)),
            ScVal::Error(self.error.clone()),
        ];
        let data = ScVal::String(ScString(self.message.as_str().try_into()?));
        Ok(DiagnosticEvent {
            in_successful_contract_call: false,
            event: ContractEvent {
                ext: ExtensionPoint::V0,
                contract_id: None,
                type_: ContractEventType::Diagnostic,
                body: ContractEventBody::V0(ContractEventV0 {
                    topics: topics.try_into()?,
                    data,
                }),
            },
        })
    }
}

impl fmt::Display for Failure {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(&self.message)
    }
}

impl std::error::Error for Failure {}

pub fn within(what: &str, used: usize, limit: usize) -> Result<(), Failure> {
    if used > limit {
        return Err(Failure::over_limit(&format!(
            "{what}: {used} is over the limit of {limit}"
        )));
    }
    Ok(())
}
