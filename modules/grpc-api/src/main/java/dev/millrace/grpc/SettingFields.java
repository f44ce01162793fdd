package dev.millrace.grpc;

import dev.millrace.metadata.SettingChanges;
import dev.millrace.metadata.SettingChanges.Edit;
import dev.millrace.metadata.SettingChanges.Operation;
import dev.millrace.metadata.settings.Described;
import dev.millrace.metadata.settings.Layer;
import dev.millrace.metadata.settings.Syntax;
import dev.millrace.proto.v1.AlterClusterSettingsRequest;
import dev.millrace.proto.v1.AlterTopicRequest;
import dev.millrace.proto.v1.Setting;
import dev.millrace.proto.v1.SettingLayer;
import dev.millrace.proto.v1.SettingSource;
import dev.millrace.proto.v1.SettingType;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;

/** Settings and changes to them, as the public API has them. */
final class SettingFields {
    private SettingFields() {}

    static SettingChanges changes(AlterTopicRequest request) {
        return new SettingChanges(
                edits(request.getSetMap(), request.getUnsetList(), request.getAppendMap(), request.getSubtractMap()),
                request.getUnsetOthers());
    }

    static SettingChanges changes(AlterClusterSettingsRequest request) {
        return new SettingChanges(
                edits(request.getSetMap(), request.getUnsetList(), request.getAppendMap(), request.getSubtractMap()),
                request.getUnsetOthers());
    }

    static List<Setting> describe(List<Described> settings) {
        return settings.stream().map(SettingFields::describe).toList();
    }

    private static List<Edit> edits(
            Map<String, String> set, List<String> unset, Map<String, String> append, Map<String, String> subtract) {
        List<Edit> edits = new ArrayList<>(new SettingChanges(set, unset, false).edits());
        append.forEach((name, items) -> edits.add(new Edit(name, Operation.APPEND, items)));
        subtract.forEach((name, items) -> edits.add(new Edit(name, Operation.SUBTRACT, items)));
        return edits;
    }

    private static Setting describe(Described described) {
        Syntax<?> syntax = described.setting().syntax();
        return Setting.newBuilder()
                .setName(described.name())
                .setValue(Objects.requireNonNullElse(described.value(), ""))
                .setSource(source(described.source()))
                .addAllLayers(
                        described.layers().stream().map(SettingFields::describe).toList())
                .setType(SettingType.valueOf("SETTING_TYPE_" + syntax.type().name()))
                .setAllowedValues(syntax.description())
                .setHelp(described.setting().help())
                .setReason(described.reason())
                .setReadOnly(described.isReadOnly())
                .build();
    }

    private static SettingLayer describe(Layer layer) {
        return SettingLayer.newBuilder()
                .setName(layer.name())
                .setValue(Objects.requireNonNullElse(layer.value(), ""))
                .setSource(source(layer.source()))
                .build();
    }

    private static SettingSource source(Layer.Source source) {
        return SettingSource.valueOf("SETTING_SOURCE_" + source.name());
    }
}
