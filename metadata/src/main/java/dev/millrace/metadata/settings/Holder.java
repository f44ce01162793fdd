package dev.millrace.metadata.settings;

import dev.millrace.metadata.NearestName;
import dev.millrace.metadata.settings.Setting.Scope;
import dev.millrace.proto.ErrorCode;
import dev.millrace.proto.Failure;
import dev.millrace.proto.Result;
import dev.millrace.runtime.Text;
import java.util.Collections;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;

/** What has settings that can change while the cluster runs, and which names each takes. */
public enum Holder {
    TOPIC,
    BROKER,
    CLUSTER;

    private static final Map<String, Setting<?>> BY_NAME = byName();

    /** The setting that has this name, on a topic or on a node. */
    public static Optional<Setting<?>> find(String name) {
        return Optional.ofNullable(BY_NAME.get(name));
    }

    /** The setting of that name, if it can be changed on this holder. */
    public Result<Setting<?>> changeable(String name) {
        Setting<?> setting = BY_NAME.get(name);
        if (setting == null || (this == TOPIC && !(setting.isOnTopics() && name.equals(setting.key())))) {
            return unknown(name).asResult();
        }
        if (setting.scope() == Scope.START) {
            return refuse(name + " cannot change while a node runs; " + cureForFixed(setting));
        }
        if (this == BROKER && setting.scope() != Scope.BROKER) {
            return refuse(name + " must be the same on all brokers; set it for the cluster (with Kafka's tools, "
                    + "--entity-default)" + (setting.isOnTopics() ? ", or set " + setting.key() + " on a topic" : ""));
        }
        return Result.ok(setting);
    }

    /** Checks values by name. Answers with them in order, by key, in their standard spelling. */
    public Result<Map<String, String>> validate(Map<String, String> given) {
        Map<String, String> valid = new TreeMap<>();
        for (Map.Entry<String, String> entry : new TreeMap<>(given).entrySet()) {
            Result<Setting<?>> setting = changeable(entry.getKey());
            Result<String> value = setting.flatMap(found -> found.validate(entry.getKey(), entry.getValue()));
            if (!value.isOk()) {
                return value.failure().asResult();
            }
            valid.put(setting.value().key(), value.value());
        }
        return Result.ok(Collections.unmodifiableMap(valid));
    }

    private Failure unknown(String name) {
        if (this != TOPIC && KafkaNames.isKnown(name)) {
            return ErrorCode.INVALID_SETTING.because(
                    Text.quote(name) + " is a setting of Kafka's that has no counterpart here; leave it out");
        }
        List<String> known = BY_NAME.entrySet().stream()
                .filter(entry -> this != TOPIC || entry.getValue().isOnTopics())
                .map(entry -> this == TOPIC ? entry.getValue().key() : entry.getKey())
                .distinct()
                .toList();
        String lowerCase = name.toLowerCase(Locale.ROOT);
        String hint = NearestName.hint(find(lowerCase).map(Setting::key).orElse(lowerCase), known);
        return ErrorCode.INVALID_SETTING.because(
                (this == TOPIC ? "Unknown topic setting " : "Unknown setting ") + Text.quote(name) + hint);
    }

    private static String cureForFixed(Setting<?> setting) {
        return CoarseUnit.finerThan(setting)
                .map(fine -> "set " + fine.brokerName() + " for the cluster instead")
                .orElse("change the node's file, and restart it");
    }

    private static Result<Setting<?>> refuse(String message) {
        return ErrorCode.INVALID_REQUEST.because(message).asResult();
    }

    private static Map<String, Setting<?>> byName() {
        Map<String, Setting<?>> byName = new TreeMap<>();
        for (Setting<?> setting : Settings.ALL) {
            byName.put(setting.key(), setting);
            byName.put(setting.brokerName(), setting);
        }
        return Collections.unmodifiableMap(byName);
    }
}
