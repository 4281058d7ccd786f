// One file, so that its parts share a database, which takes seconds to start.
import './projector/following.js';
import './projector/histories.js';
import './projector/schema.js';
import './projector/check.js';
import './projector/erasure.js';
import './views/reports.js';
import './views/records.js';
import './views/reader.js';
import './stalls.js';
import './command.js';
import '../compat/projection.js';
