/// Counts how often each item was sold.
pub fn tally<'a>(sales: &[&'a str]) -> HashMap<&'a str, u32> {
    let mut counts = HashMap::new();
    for item in sales {
        *counts.entry(*item).or_insert(0) += 1;
    }
    counts
}

#[test]
fn counts_repeats() {
    assert_eq!(tally(&["tea", "jam", "tea"])["tea"], 2);
}
