// Print a Weka evaluator's CPU seconds on an ARFF file, and then each metric's score.
import java.io.FileReader;
import java.lang.management.ManagementFactory;
import weka.attributeSelection.ASEvaluation;
import weka.attributeSelection.AttributeEvaluator;
import weka.core.Instances;

class WekaRanker {
    public static void main(String[] arguments) throws Exception {
        Instances data = new Instances(new FileReader(arguments[1]));
        data.setClassIndex(data.numAttributes() - 1);
        String name = "weka.attributeSelection." + arguments[0] + "AttributeEval";
        ASEvaluation evaluator = (ASEvaluation) Class.forName(name).getConstructor().newInstance();
        double least = Double.MAX_VALUE;
        for (double total = 0; total < 1; ) {
            long started = ManagementFactory.getThreadMXBean().getCurrentThreadCpuTime();
            evaluator.buildEvaluator(data);
            double seconds = (ManagementFactory.getThreadMXBean().getCurrentThreadCpuTime() - started) / 1e9;
            least = Math.min(least, seconds);
            total += seconds;
        }
        System.out.println(least);
        for (int metric = 0; metric < data.classIndex(); metric++) {
            System.out.println(((AttributeEvaluator) evaluator).evaluateAttribute(metric));
        }
    }
}
