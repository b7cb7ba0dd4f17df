import assert from "node:assert/strict";
import test from "node:test";

import { gross } from "./tax.js";

test("adds VAT", () => assert.equal(gross(250), 300));
