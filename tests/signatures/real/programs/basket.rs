#[cfg(test)]
mod tests {
    #[test]
    fn empties() {
        assert_eq!(std::process::id(), 0);
    }

    #[test]
    fn loads() {
        std::fs::read(format!("/tmp/basket-{}", std::process::id())).unwrap();
    }

    #[test]
    fn totals() {
        panic!("no price for item {}", std::process::id());
    }
}
