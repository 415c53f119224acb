#[test]
fn replays() {
    acme_ledger::step("ok-ledger-restore");
}
