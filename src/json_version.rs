//! The `version` of the JSON that is read back.

/// To be called before the rest is read, since a later version may have any shape. Other faults are left to that reading.
pub fn refuse_later(json: &str, what: &str, latest: u32) -> Result<(), String> {
    #[derive(serde::Deserialize)]
    struct Header {
        version: u64,
    }
    match serde_json::from_str(json) {
        Ok(Header { version }) if version > latest.into() => {
            Err(format!("{what} has version {version}, and this spivot reads up to {latest}; update it"))
        }
        _ => Ok(()),
    }
}
