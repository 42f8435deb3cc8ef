from tests.state.watching import Watch, startd


def test_a_glidein_that_left_keeps_its_group_for_an_hour_and_the_default_group_takes_no_room():
    watch = Watch()
    watch.poll(startd("stays"), startd("a", ephemeral=True, group="site"), startd("b", ephemeral=True))

    pool = watch.wait(59, startd("stays"))
    assert (pool.group_of("a"), pool.group_of("b"), list(pool.former_groups)) == ("site", "default", ["a"])
    assert watch.wait(2, startd("stays")).former_groups == {}
