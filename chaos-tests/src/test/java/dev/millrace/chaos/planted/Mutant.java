package dev.millrace.chaos.planted;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.chaos.sim.ChaosRun;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.lang.reflect.InvocationTargetException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Optional;
import javax.tools.ToolProvider;

/** A second copy of the product and the simulator, loaded beside the first, with one bug compiled into it. */
final class Mutant extends ClassLoader {
    private final Path folder;

    private Mutant(Path folder) {
        super(Mutant.class.getClassLoader());
        this.folder = folder;
    }

    /** Edits a copy of the source, and compiles it into the folder. */
    static Mutant with(PlantedBug bug, Path folder) throws IOException {
        for (PlantedBug.Edit edit : bug.edits) {
            compile(editedCopy(bug, edit, folder), folder);
        }
        return new Mutant(folder);
    }

    private static Path editedCopy(PlantedBug bug, PlantedBug.Edit edit, Path folder) throws IOException {
        Path source = Path.of(
                System.getProperty("millrace.home"),
                edit.module(),
                "src/main/java/dev/millrace",
                edit.className().replace('.', '/') + ".java");
        String text = Files.readString(source);
        assertThat(text).as("%s, where %s goes", source, bug).containsOnlyOnce(edit.right());
        return Files.writeString(folder.resolve(source.getFileName()), text.replace(edit.right(), edit.wrong()));
    }

    private static void compile(Path source, Path folder) {
        var errors = new ByteArrayOutputStream();
        int status = ToolProvider.getSystemJavaCompiler()
                .run(null, null, errors, "-proc:none", "-d", folder.toString(), source.toString());
        assertThat(status).as(errors.toString(StandardCharsets.UTF_8)).isZero();
    }

    /** What the simulator finds wrong in this seed's run, if anything. */
    Optional<AssertionError> simulate(long seed) throws ReflectiveOperationException {
        try {
            loadClass(ChaosRun.class.getName()).getMethod("of", long.class).invoke(null, seed);
            return Optional.empty();
        } catch (InvocationTargetException e) {
            if (e.getCause() instanceof AssertionError finding) {
                return Optional.of(finding);
            }
            throw e;
        }
    }

    @Override
    protected synchronized Class<?> loadClass(String name, boolean resolve) throws ClassNotFoundException {
        // Generated messages are slow to load, and depend on nothing that is edited.
        if (!name.startsWith("dev.millrace.") || name.startsWith("dev.millrace.proto.")) {
            return super.loadClass(name, resolve);
        }
        Class<?> loaded = findLoadedClass(name);
        return loaded != null ? loaded : findClass(name);
    }

    @Override
    protected Class<?> findClass(String name) throws ClassNotFoundException {
        String file = name.replace('.', '/') + ".class";
        Path edited = folder.resolve(file);
        try (InputStream in = Files.exists(edited) ? Files.newInputStream(edited) : getResourceAsStream(file)) {
            if (in == null) {
                throw new ClassNotFoundException(name);
            }
            byte[] bytes = in.readAllBytes();
            return defineClass(name, bytes, 0, bytes.length);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
