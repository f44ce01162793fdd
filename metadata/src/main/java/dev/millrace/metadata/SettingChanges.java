package dev.millrace.metadata;

import dev.millrace.metadata.settings.Holder;
import dev.millrace.metadata.settings.Setting;
import dev.millrace.metadata.settings.Syntax;
import dev.millrace.proto.ErrorCode;
import dev.millrace.proto.Result;
import dev.millrace.runtime.Text;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.StringJoiner;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.function.Function;

/**
 * A change to the settings of a topic, a broker or the cluster. The controller applies it to the values that it has by
 * then, so two that add to one list both count.
 *
 * @param unsetOthers whether all that it does not name are unset
 */
public record SettingChanges(List<Edit> edits, boolean unsetOthers) {
    /** What is done to a setting. */
    public enum Operation {
        SET,
        /** It goes back to what it inherits. */
        UNSET,
        /** Adds items to a list. */
        APPEND,
        /** Takes items from a list. */
        SUBTRACT
    }

    /** What is done to one setting. Unsetting takes no notice of the value. */
    public record Edit(String name, Operation operation, String value) {}

    /** Sets some settings, and unsets others. */
    public SettingChanges(Map<String, String> set, Collection<String> unset, boolean unsetOthers) {
        this(edits(set, unset), unsetOthers);
    }

    /** Answers with the same changes, by {@link Setting#key} and in their standard spelling. */
    public Result<SettingChanges> validate(Holder holder) {
        List<Edit> valid = new ArrayList<>();
        Set<String> keys = new HashSet<>();
        for (Edit edit : edits) {
            Result<Edit> checked = holder.changeable(edit.name()).flatMap(setting -> validate(edit, setting));
            if (!checked.isOk()) {
                return checked.failure().asResult();
            }
            if (!keys.add(checked.value().name())) {
                return ErrorCode.INVALID_REQUEST
                        .because("The request changes " + edit.name() + " more than once; choose one change")
                        .asResult();
            }
            valid.add(checked.value());
        }
        return Result.ok(new SettingChanges(List.copyOf(valid), unsetOthers));
    }

    /**
     * The holder's own values after this change, by key.
     *
     * @param present the settings of topics as they hold now, which have the lists that are added to or taken from
     */
    public Result<Map<String, String>> applyTo(Holder holder, Map<String, String> own, TopicSettings present) {
        Function<String, String> list = key -> String.valueOf(
                present.layers(Holder.find(key).orElseThrow()).get(0).value());
        return validate(holder).flatMap(valid -> {
            Map<String, String> next = unsetOthers ? new TreeMap<>() : new TreeMap<>(own);
            for (Edit edit : valid.edits()) {
                switch (edit.operation()) {
                    case SET -> next.put(edit.name(), edit.value());
                    case UNSET -> next.remove(edit.name());
                    case APPEND, SUBTRACT -> next.put(edit.name(), edited(list.apply(edit.name()), edit));
                }
            }
            return holder.validate(next);
        });
    }

    /** For the log, once the changes are known to be valid. */
    @Override
    public String toString() {
        StringJoiner words = new StringJoiner(", ");
        for (Edit edit : edits) {
            words.add(edit.operation().name().toLowerCase(Locale.ROOT) + " " + edit.name()
                    + (edit.operation() == Operation.UNSET ? "" : "=" + Text.quote(edit.value())));
        }
        return (unsetOthers ? words.add("unset all others") : words).toString();
    }

    private static Result<Edit> validate(Edit edit, Setting<?> setting) {
        Operation operation = edit.operation();
        if (operation == Operation.UNSET) {
            return Result.ok(new Edit(setting.key(), operation, ""));
        }
        if (operation != Operation.SET && setting.syntax().type() != Syntax.Type.LIST) {
            return ErrorCode.INVALID_SETTING
                    .because(edit.name() + " is not a list, so nothing can be added to it or taken from it; set it")
                    .asResult();
        }
        return setting.validate(edit.name(), edit.value()).map(value -> new Edit(setting.key(), operation, value));
    }

    private static String edited(String list, Edit edit) {
        Set<String> items = new LinkedHashSet<>(Syntax.items(list));
        Syntax.items(edit.value()).forEach(edit.operation() == Operation.APPEND ? items::add : items::remove);
        return String.join(",", items);
    }

    private static List<Edit> edits(Map<String, String> set, Collection<String> unset) {
        List<Edit> edits = new ArrayList<>();
        new TreeMap<>(set).forEach((name, value) -> edits.add(new Edit(name, Operation.SET, value)));
        new TreeSet<>(unset).forEach(name -> edits.add(new Edit(name, Operation.UNSET, "")));
        return List.copyOf(edits);
    }
}
