package dev.millrace.records;

import dev.millrace.proto.Failure;
import java.util.ArrayList;
import java.util.List;

/** The records of a batch that break the same rule as the first to break any, so that one message fits them all. */
final class Offenders {
    private final RecordRules.Rule rule;
    private final Failure explanation;
    private final List<Integer> indexes = new ArrayList<>();

    Offenders(RecordRules.Rule rule, Failure explanation) {
        this.rule = rule;
        this.explanation = explanation;
    }

    void add(RecordRules.Rule broken, int index) {
        if (broken == rule && indexes.size() < Failure.RECORDS_MAX) {
            indexes.add(index);
        }
    }

    Failure failure() {
        return explanation.about(indexes);
    }
}
