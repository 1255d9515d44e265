// function inComment() {}
const LIMIT = `function inString() {}`;

export default class Shop extends Base {
  #secret = 1;
  onClick = (event) => {};

  static async load(
    count,
  ) {
    const local = 1;
  }
}

export const total = async (items) => items.length;
function* ids() {}
exports.legacy = function (a) {};
