use brinkdb::keyspace::Policy;

use crate::store::{KB, Store};

const MAX_MEMORY: usize = 256 * KB;
/// About 1,000 keys with this value fit.
const VALUE: &str = concat!(
    "....................................................................................................",
    "....................................................................................................",
);

fn set_expiring(store: &mut Store, prefix: &str, count: usize) {
    store.set_many(prefix, count, &format!("{VALUE} EX 100000"));
}

fn read_many(store: &mut Store, prefix: &str, count: usize) {
    (0..count).for_each(|at| _ = store.run(&format!("GET {prefix}{at}")));
}

fn evicting() -> impl Iterator<Item = Policy> {
    Policy::ALL.into_iter().filter(|&policy| policy != Policy::NO_EVICTION)
}

#[test]
fn every_evicting_policy_takes_all_writes_and_stays_nearly_full() {
    for policy in evicting() {
        let mut store = Store::new(MAX_MEMORY, policy.name);
        set_expiring(&mut store, "k", 3000);
        let stats = store.stats();
        assert!((MAX_MEMORY * 9 / 10..=MAX_MEMORY).contains(&stats.used_bytes), "{}", policy.name);
        assert_eq!(stats.keys + stats.evicted as usize, 3000);
    }
}

#[test]
fn only_allkeys_policies_evict_keys_without_a_deadline() {
    for policy in evicting() {
        let mut store = Store::new(MAX_MEMORY, policy.name);
        store.set_many("lasting", 300, VALUE);
        set_expiring(&mut store, "k", 2000);
        assert_eq!(store.survivors("lasting", 300) == 300, policy.volatile, "{}", policy.name);
        let refused = (0..2000).any(|at| store.run(&format!("SET more{at} {VALUE}")).starts_with("OOM"));
        assert_eq!(refused, policy.volatile, "{}", policy.name);
    }
}

#[test]
fn nothing_is_evicted_for_a_write_that_could_never_fit() {
    for policy in Policy::ALL {
        let mut store = Store::new(MAX_MEMORY, policy.name);
        store.set_many("lasting", 400, VALUE);
        set_expiring(&mut store, "k", 400);
        let size = if policy.volatile { MAX_MEMORY * 3 / 4 } else { MAX_MEMORY };
        assert!(store.run(&format!("SETRANGE huge {size} x")).starts_with("OOM"), "{}", policy.name);
        assert_eq!(store.stats().keys, 800, "{}", policy.name);
    }
}

#[test]
fn lru_keeps_what_was_used_last_whether_or_not_the_clock_moves() {
    for (policy, pause) in
        [("allkeys-lru", 0), ("allkeys-lru", 1000), ("volatile-lru", 0), ("volatile-lru", 1000)]
    {
        let mut store = Store::new(MAX_MEMORY, policy);
        set_expiring(&mut store, "used", 300);
        set_expiring(&mut store, "idle", 600);
        store.now += pause;
        read_many(&mut store, "used", 300);
        store.now += pause;
        set_expiring(&mut store, "new", 400);
        assert!(store.stats().evicted > 250.0);
        assert!(store.survivors("used", 300) + store.survivors("new", 400) >= 695, "{policy}, {pause}");
    }
}

#[test]
fn lfu_keeps_what_was_used_often_until_that_is_long_ago() {
    for policy in ["allkeys-lfu", "volatile-lfu"] {
        let mut store = Store::new(MAX_MEMORY, policy);
        set_expiring(&mut store, "popular", 200);
        (0..20).for_each(|_| read_many(&mut store, "popular", 200));
        set_expiring(&mut store, "once", 3000);
        assert_eq!(store.survivors("popular", 200), 200, "{policy}");
        store.now += 3_600_000;
        set_expiring(&mut store, "later", 3000);
        assert!(store.survivors("popular", 200) < 10, "{policy}");
    }
}

#[test]
fn random_policies_evict_used_and_idle_keys_alike() {
    for policy in ["allkeys-random", "volatile-random"] {
        let mut store = Store::new(MAX_MEMORY, policy);
        set_expiring(&mut store, "used", 450);
        set_expiring(&mut store, "idle", 450);
        store.now += 1000;
        read_many(&mut store, "used", 450);
        set_expiring(&mut store, "new", 750);
        for prefix in ["used", "idle"] {
            assert!((180..280).contains(&store.survivors(prefix, 450)), "{policy}");
        }
    }
}

#[test]
fn volatile_ttl_evicts_in_order_of_deadline_and_sees_renewals() {
    let mut store = Store::new(MAX_MEMORY, "volatile-ttl");
    store.set_many("renewed", 200, &format!("{VALUE} EX 5"));
    store.set_many("distant", 100, &format!("{VALUE} PXAT {}", i64::MAX));
    store.set_many("soon", 600, &format!("{VALUE} EX 60"));
    (0..200).for_each(|at| _ = store.run(&format!("EXPIRE renewed{at} 1000")));
    set_expiring(&mut store, "new", 400);
    assert!(store.stats().evicted > 250.0);
    assert_eq!(store.survivors("soon", 600) + store.stats().evicted as usize, 600);
    store.set_many("lasting", 700, VALUE);
    assert_eq!((store.survivors("renewed", 200), store.survivors("distant", 100)), (0, 100));
    assert_eq!(store.run("SETRANGE large 70000 x"), "70001");
    assert!(store.survivors("distant", 100) < 100);
}

#[test]
fn due_keys_go_before_any_live_key_is_evicted() {
    let mut store = Store::new(MAX_MEMORY, "allkeys-random");
    store.set_many("lasting", 300, VALUE);
    store.set_many("brief", 600, &format!("{VALUE} PX 10"));
    store.now += 10;
    assert_eq!(store.run("SETRANGE large 150000 x"), "150001");
    assert_eq!(store.stats().evicted, 0.0);
}
