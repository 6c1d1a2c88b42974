"""Memory is given back from the forked copy early, but none that is still to be read."""
from support.command import dump


def test_a_class_alone_among_garbage_is_written(start_jvm):
    jvm = start_jvm("LoneMirror", flags=["-XX:+UseSerialGC", "-Xms256m", "-Xmn128m"])
    heap = dump(jvm, "fork")
    heap.assert_closed()
    assert "[[[[J" in {each.name for each in heap.classes.values()}
