#[cfg(test)]
mod tests {
    #[test]
    fn appends() {
        crate::step("ledger-appends");
    }

    #[test]
    fn appends_twice() {
        crate::step("ok-ledger-twice");
    }
}
