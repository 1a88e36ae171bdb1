import java.nio.file.Files;
import java.nio.file.Path;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.atomic.AtomicBoolean;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.configuration.GlobalConfiguration;
import org.apache.flink.runtime.minicluster.MiniCluster;
import org.apache.flink.runtime.minicluster.MiniClusterConfiguration;
import org.apache.flink.table.api.TableEnvironment;
import org.apache.flink.table.api.TableResult;
import org.apache.flink.table.functions.ScalarFunction;

/** Runs each SQL file as one job on a session cluster. A job named endless_* runs until a line of input arrives. */
public class RunScripts {
    public static class FailOnce extends ScalarFunction {
        private static final AtomicBoolean failed = new AtomicBoolean();

        public String eval(String value) {
            if (!failed.getAndSet(true)) {
                throw new IllegalStateException("The first row was meant to fail");
            }
            return value;
        }
    }

    public static void main(String[] files) {
        try {
            MiniClusterConfiguration cluster = new MiniClusterConfiguration.Builder()
                    .setConfiguration(GlobalConfiguration.loadConfiguration("."))
                    .setNumSlotsPerTaskManager(4)
                    .build();
            new MiniCluster(cluster).start();
            for (String file : files) {
                run(Path.of(file));
            }
            // The listener may still be sending, so the caller says when to stop.
            System.in.readAllBytes();
        } catch (Exception error) {
            error.printStackTrace();
            System.exit(1);
        }
        // The listener's threads would otherwise keep the process alive.
        System.exit(0);
    }

    private static void run(Path file) throws Exception {
        String name = file.getFileName().toString().replace(".sql", "");
        Configuration settings = GlobalConfiguration.loadConfiguration(".");
        settings.setString("execution.target", "remote");
        settings.setString("pipeline.name", name);
        TableEnvironment tables = TableEnvironment.create(settings);
        tables.createTemporaryFunction("fail_once", FailOnce.class);
        TableResult result = null;
        for (String statement : Files.readString(file).split(";\n\n")) {
            result = tables.executeSql(statement);
        }
        if (name.startsWith("endless_")) {
            System.in.read();
            result.getJobClient().orElseThrow().cancel().get();
        }
        try {
            result.await();
        } catch (ExecutionException error) {
            if (!name.startsWith("endless_") && !name.startsWith("failing_")) {
                throw error;
            }
        }
    }
}
