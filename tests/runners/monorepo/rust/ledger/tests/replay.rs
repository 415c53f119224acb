#[test]
fn replays() {
    acme_ledger::step("ledger-replays");
}
