package dev.millrace.server.settings;

import static java.util.Objects.requireNonNull;

import dev.millrace.metadata.NearestName;
import dev.millrace.metadata.settings.CoarseUnit;
import dev.millrace.metadata.settings.Holder;
import dev.millrace.metadata.settings.KafkaNames;
import dev.millrace.metadata.settings.Setting;
import dev.millrace.metadata.settings.Settings;
import dev.millrace.runtime.Text;
import dev.millrace.server.settings.GivenSettings.Given;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;

/** The given settings, read against the table. Problems are gathered, so that one run reports them all. */
final class Values {
    private static final char UNDECODABLE = '\uFFFD';
    private static final Pattern WORD = Pattern.compile("\\w+");
    private static final String IN_PLACE_OF_ZOOKEEPER = "there is no ZooKeeper, since the nodes keep the metadata"
            + " themselves. For a cluster of one, remove this line. For more, write"
            + " controller.quorum.voters=1@host1:9093,2@host2:9093,3@host3:9093 in its place, with three nodes' ids"
            + " and hosts, and add CONTROLLER://:9093 to listeners";

    private final Map<String, Given> given;
    private final Set<String> unreadable = new HashSet<>();
    /** By key, in their standard spelling. */
    private final Map<String, String> valid = new TreeMap<>();

    private final List<String> withoutEffect = new ArrayList<>();
    private final List<String> problems = new ArrayList<>();

    Values(GivenSettings settings) {
        given = settings.byName();
        given.forEach((name, entry) -> read(name, entry.value()));
        for (CoarseUnit unit : CoarseUnit.ALL) {
            ifGiven(unit.coarse())
                    .ifPresent(value -> valid.putIfAbsent(unit.fine().key(), Long.toString(unit.toMs(value))));
        }
    }

    /** The value of a setting that has a default. The default stands in for a value that could not be read. */
    <T> T get(Setting<T> setting) {
        return ifGiven(setting).orElseGet(setting::byDefault);
    }

    <T> Optional<T> ifGiven(Setting<T> setting) {
        return Optional.ofNullable(valid.get(setting.key())).map(setting.syntax()::read);
    }

    Optional<String> text(String name) {
        return Optional.ofNullable(given.get(name)).map(Given::value);
    }

    /** False if one has been reported already, so that checks which build on it would only add noise. */
    boolean areReadable(Setting<?>... settings) {
        return Arrays.stream(settings).noneMatch(setting -> unreadable.contains(setting.brokerName()));
    }

    void refuse(Setting<?> setting, String cure) {
        if (given.containsKey(setting.brokerName())) {
            refuse(setting.brokerName(), cure);
        } else {
            String value =
                    setting.defaultValue() == null ? " is not set" : "=" + setting.defaultValue() + " (the default)";
            problems.add(setting.brokerName() + value + ": " + cure);
        }
    }

    /** Reports a setting that was given. */
    void refuse(String name, String cure) {
        Given entry = requireNonNull(given.get(name));
        String shownName = name.matches("[\\w.-]{1,100}") ? name : Text.quote(name);
        String shownValue = KafkaNames.isSecret(name) ? "" : "=" + Text.quote(entry.value());
        problems.add(shownName + shownValue + " (from " + entry.origin() + "): " + cure);
    }

    void throwIfRefused() {
        if (!problems.isEmpty()) {
            throw new InvalidSettings(problems);
        }
    }

    /** All that were given, by key. */
    Map<String, String> byKey() {
        return Collections.unmodifiableMap(valid);
    }

    List<String> withoutEffect() {
        return List.copyOf(withoutEffect);
    }

    private void read(String name, String value) {
        Optional<Setting<?>> own = Holder.find(name).filter(setting -> name.equals(setting.nodeName()));
        if (own.isPresent()) {
            readOwn(own.get(), value);
        } else if (name.equals("zookeeper.connect")) {
            refuse(name, IN_PLACE_OF_ZOOKEEPER);
        } else if (name.startsWith("zookeeper.")) {
            refuse(name, "there is no ZooKeeper; remove this line");
        } else if (KafkaNames.asksForProtection(name, value)) {
            refuse(
                    name,
                    "this protection is not available, and is never ignored; remove the setting to run without it");
        } else if (KafkaNames.isKnown(name)) {
            withoutEffect.add(name);
        } else {
            refuse(name, "no such setting" + hint(name));
        }
    }

    private void readOwn(Setting<?> setting, String value) {
        try {
            if (value.indexOf(UNDECODABLE) >= 0) {
                throw new IllegalArgumentException("write it in UTF-8");
            }
            valid.put(setting.key(), setting.syntax().spell(inStandardCase(value, setting)));
            if (setting.scope() == Setting.Scope.TOPIC_WITHOUT_EFFECT) {
                withoutEffect.add(setting.brokerName());
            }
        } catch (IllegalArgumentException e) {
            unreadable.add(setting.brokerName());
            refuse(setting, String.valueOf(e.getMessage()));
        }
    }

    /** The API for topics is strict about letter case, as Kafka's is. A file that a person typed need not be. */
    private static String inStandardCase(String value, Setting<?> setting) {
        if (!setting.isOnTopics()) {
            return value;
        }
        return WORD.matcher(value)
                .replaceAll(word -> WORD.matcher(setting.syntax().description())
                        .results()
                        .map(MatchResult::group)
                        .filter(word.group()::equalsIgnoreCase)
                        .findFirst()
                        .orElse(word.group()));
    }

    /** A topic's name for a setting leads to the node's. */
    private static String hint(String name) {
        Set<String> known = new HashSet<>(KafkaNames.all());
        Settings.ALL.stream().map(Setting::nodeName).filter(Objects::nonNull).forEach(known::add);
        String meant = Holder.find(name).map(Setting::nodeName).orElse(name.toLowerCase(Locale.ROOT));
        String hint = NearestName.hint(meant, known);
        return hint.isEmpty() ? "; remove it" : hint;
    }
}
