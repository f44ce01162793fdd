package dev.millrace.server.settings;

import static java.util.Objects.requireNonNull;

import dev.millrace.metadata.NearestName;
import dev.millrace.metadata.TopicSetting;
import dev.millrace.proto.Result;
import dev.millrace.runtime.Text;
import dev.millrace.server.settings.GivenSettings.Given;
import dev.millrace.service.Service;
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
import org.jspecify.annotations.Nullable;

/** The given settings, read against the table. Problems are gathered, so that one run reports them all. */
final class Values {
    private static final char UNDECODABLE = '\uFFFD';
    private static final Pattern WORD = Pattern.compile("\\w+");

    private final Map<String, Given> given;
    private final Set<String> unreadable = new HashSet<>();
    private final Map<String, String> topicDefaults = new TreeMap<>();
    private final List<String> withoutEffect = new ArrayList<>();
    private final List<String> problems = new ArrayList<>();

    Values(GivenSettings settings) {
        given = settings.byName();
        given.forEach((name, entry) -> read(name, entry.value()));
    }

    /** The value of a setting that has a default. The default stands in for a value that could not be read. */
    <T> T get(Setting<T> setting) {
        return ifGiven(setting).orElseGet(() -> setting.syntax().apply(requireNonNull(setting.defaultValue())));
    }

    <T> Optional<T> ifGiven(Setting<T> setting) {
        return text(setting.name()).filter(unused -> areReadable(setting)).map(setting.syntax());
    }

    Optional<String> text(String name) {
        return Optional.ofNullable(given.get(name)).map(Given::value);
    }

    /** False if one has been reported already, so that checks which build on it would only add noise. */
    boolean areReadable(Setting<?>... settings) {
        return Arrays.stream(settings).noneMatch(setting -> unreadable.contains(setting.name()));
    }

    void refuse(Setting<?> setting, String cure) {
        if (given.containsKey(setting.name())) {
            refuse(setting.name(), cure);
        } else {
            String value =
                    setting.defaultValue() == null ? " is not set" : "=" + setting.defaultValue() + " (the default)";
            problems.add(setting.name() + value + ": " + cure);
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

    /** By their names on a topic. */
    Map<String, String> topicDefaults() {
        return Collections.unmodifiableMap(topicDefaults);
    }

    List<String> withoutEffect() {
        return List.copyOf(withoutEffect);
    }

    /** Every setting that has a value, given or by default. */
    Map<String, Service.SettingValue> described() {
        Map<String, Service.SettingValue> described = new TreeMap<>();
        Settings.ALL.forEach(setting -> describe(described, setting.name(), setting.defaultValue()));
        for (TopicSetting setting : TopicSetting.values()) {
            String name = setting.nodeName();
            if (name != null) {
                String value = topicDefaults.get(setting.topicName());
                described.put(
                        name, new Service.SettingValue(value == null ? setting.defaultValue() : value, value != null));
            }
        }
        return Collections.unmodifiableMap(described);
    }

    private void describe(Map<String, Service.SettingValue> described, String name, @Nullable String defaultValue) {
        String value = text(name).orElse(defaultValue);
        if (value != null) {
            described.put(name, new Service.SettingValue(value, given.containsKey(name)));
        }
    }

    private void read(String name, String value) {
        Optional<Setting<?>> own = Settings.ALL.stream()
                .filter(setting -> setting.name().equals(name))
                .findFirst();
        Optional<TopicSetting> forTopics = TopicSetting.namedOnNode(name);
        if (own.isPresent()) {
            readOwn(own.get(), value);
        } else if (forTopics.isPresent()) {
            readTopicDefault(forTopics.get(), name, value);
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
            var unused = setting.syntax().apply(value);
        } catch (IllegalArgumentException e) {
            unreadable.add(setting.name());
            refuse(setting, String.valueOf(e.getMessage()));
        }
    }

    private void readTopicDefault(TopicSetting setting, String name, String value) {
        Result<String> checked = setting.validate(name, inStandardCase(value, setting));
        if (!checked.isOk()) {
            refuse(name, "give " + setting.allowedValues());
            return;
        }
        topicDefaults.put(setting.topicName(), checked.value());
        if (setting.effect() != TopicSetting.Effect.IN_EFFECT) {
            withoutEffect.add(name);
        }
    }

    /** The API for topics is strict about letter case, as Kafka's is. A file that a person typed need not be. */
    private static String inStandardCase(String value, TopicSetting setting) {
        return WORD.matcher(value)
                .replaceAll(word -> WORD.matcher(setting.allowedValues())
                        .results()
                        .map(MatchResult::group)
                        .filter(word.group()::equalsIgnoreCase)
                        .findFirst()
                        .orElse(word.group()));
    }

    /** A topic's name for a setting leads to the node's. */
    private static String hint(String name) {
        Set<String> known = new HashSet<>(KafkaNames.all());
        Settings.ALL.forEach(setting -> known.add(setting.name()));
        Arrays.stream(TopicSetting.values())
                .map(TopicSetting::nodeName)
                .filter(Objects::nonNull)
                .forEach(known::add);
        String meant = TopicSetting.named(name).map(TopicSetting::nodeName).orElse(name.toLowerCase(Locale.ROOT));
        String hint = NearestName.hint(meant, known);
        return hint.isEmpty() ? "; remove it" : hint;
    }
}
