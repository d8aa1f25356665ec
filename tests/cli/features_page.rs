use crate::support::Folder;

#[test]
fn the_page_of_features_shows_what_the_dialects_say() {
    let table = Folder::new().run("features").exits(0).stdout;
    let page = include_str!("../../docs/features.md");
    assert!(page.contains(&table), "paste this into docs/features.md:\n{table}");
}
