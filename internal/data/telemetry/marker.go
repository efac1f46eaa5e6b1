package telemetry

// JudgeMarker stands in the system prompt of every judge call. A gateway that
// exports our calls back to us as spans strips attributes but keeps the
// prompt, so this is how such an echo is recognised and left unscored.
const JudgeMarker = "[collector-evaluator judge]"
