mod journal;

#[track_caller]
pub fn step(name: &str) {
    let path = std::env::var("RAN").unwrap();
    let ran = std::fs::read_to_string(&path).unwrap();
    let is_first = !ran.lines().any(|line| line == name);
    std::fs::write(&path, format!("{ran}{name}\n")).unwrap();
    let mode = std::env::var("FAILING").unwrap_or_default();
    if mode == "all" || !name.starts_with("ok") && (mode == "some" || mode == "once" && is_first) {
        panic!("the lease of {name} was lost");
    }
}
