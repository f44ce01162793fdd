package dev.millrace.storage;

/** What the model test can do next, and how often it does. */
enum ModelStep {
    APPEND(100),
    APPEND_FILLER(2),
    TRUNCATE(7),
    DELETE(1),
    DELETE_BEFORE(2),
    RETAIN(4),
    RESTART(1),
    COMMIT(16),
    BOUND(6),
    SET_POLICY(3),
    AWAIT_SYNC(18),
    READ(20),
    FIND_BY_TIME(14),
    ARM_CRASH(5);

    final int weight;

    ModelStep(int weight) {
        this.weight = weight;
    }
}
