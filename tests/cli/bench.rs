//! `uttt bench`.

use crate::sandbox::Sandbox;

#[test]
fn the_bench_gives_every_rate_and_a_node_count() {
    let figures = Sandbox::new().run("bench --json").json();
    assert!(figures["nodes"].is_u64());
    for (name, figure) in figures.as_object().unwrap() {
        assert!(figure.as_f64().map_or(!cfg!(feature = "train"), |rate| rate > 0.0), "{name} is {figure}");
    }
}
