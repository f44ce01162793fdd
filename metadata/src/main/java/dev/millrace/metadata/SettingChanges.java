package dev.millrace.metadata;

import dev.millrace.proto.ErrorCode;
import dev.millrace.proto.Result;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;

/**
 * A change to topic settings, by their names on a topic.
 *
 * @param unset these go back to their defaults
 * @param unsetOthers whether all that are not being set do
 */
public record SettingChanges(Map<String, String> set, Set<String> unset, boolean unsetOthers) {
    /** Answers with the same changes, in order and in their standard spelling. */
    public Result<SettingChanges> validate() {
        Set<String> names = new TreeSet<>(unset);
        for (String name : names) {
            if (TopicSetting.named(name).isEmpty()) {
                return TopicSetting.unknown(name).failure().asResult();
            }
            if (set.containsKey(name)) {
                return ErrorCode.INVALID_SETTING
                        .because(name + " is both set and unset; do one or the other")
                        .asResult();
            }
        }
        return TopicSetting.validate(set).map(valid -> new SettingChanges(valid, names, unsetOthers));
    }

    /** The values after this change, in order of name. */
    public Map<String, String> applyTo(Map<String, String> values) {
        Map<String, String> next = unsetOthers ? new TreeMap<>() : new TreeMap<>(values);
        next.keySet().removeAll(unset);
        next.putAll(set);
        return next;
    }
}
